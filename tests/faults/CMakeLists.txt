if(NOT SEALEVEL_DRIVERS OR NOT SEALEVEL_CAN_MAKE_SPIRV)
    return()
endif()

foreach(name work importer library greedy)
    list(APPEND modules ${PROJECT_BINARY_DIR}/tests/bin/faults/${name}.spv)
endforeach()
sl_add_spirv(${PROJECT_BINARY_DIR}/tests/bin/faults/work.spv work.cl -g)
sl_add_spirv(${PROJECT_BINARY_DIR}/tests/bin/faults/greedy.spv greedy.cl)
sl_add_spirv(${PROJECT_BINARY_DIR}/tests/bin/faults/importer.spv ../device/kernels/importer.cl)
sl_add_spirv(${PROJECT_BINARY_DIR}/tests/bin/faults/library.spv ../device/kernels/library.cl)

add_library(faults_lives OBJECT lives.c scene.c ${modules})
target_link_libraries(faults_lives PUBLIC ze_loader)
target_compile_definitions(faults_lives PRIVATE MODULE_FOLDER="${PROJECT_BINARY_DIR}/tests/bin/faults")
add_dependencies(faults_lives product)

sl_add_test(faults_allocation SOURCES allocation.c shortage.c tools.c LIBRARIES faults_lives ${CMAKE_DL_LIBS})
sl_add_test(faults_container SOURCES container.c LIBRARIES faults_lives ${CMAKE_DL_LIBS})
sl_add_test(faults_soak SOURCES soak.c LIBRARIES faults_lives)
sl_add_test(faults_stacks SOURCES stacks.c LIBRARIES faults_lives)
sl_add_test(faults_last_thread SOURCES last_thread.c LIBRARIES faults_lives)
set_tests_properties(faults_last_thread PROPERTIES TIMEOUT 120)
# Their functions stand in for the C library's.
set_target_properties(test_faults_allocation test_faults_container PROPERTIES ENABLE_EXPORTS ON)

foreach(name allocation soak)
    add_test(NAME faults_${name}_cuda COMMAND test_faults_${name})
    set_tests_properties(faults_${name}_cuda PROPERTIES ENVIRONMENT SEALEVEL_TEST_DEVICE=cuda RUN_SERIAL ON)
endforeach()

sl_add_python_test(faults_files files.py)
sl_add_python_test(faults_libraries libraries.py)
sl_add_python_test(faults_settings settings.py)
