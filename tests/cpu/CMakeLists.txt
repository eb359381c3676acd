if(NOT SEALEVEL_DRIVERS)
    return()
endif()

set(backend ${PROJECT_SOURCE_DIR}/src/backends/cpu)
sl_add_test(topology SOURCES topology.c ${backend}/topology.c ${backend}/machine.c LIBRARIES sl_base)
target_compile_definitions(test_topology PRIVATE MACHINE="${CMAKE_CURRENT_SOURCE_DIR}/two_sockets")
