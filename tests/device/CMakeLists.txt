if(NOT SEALEVEL_DRIVERS OR NOT SEALEVEL_CAN_MAKE_SPIRV)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
foreach(kernel ${kernels})
    cmake_path(GET kernel STEM name)
    sl_add_spirv(${PROJECT_BINARY_DIR}/tests/bin/device/${name}.spv ${kernel})
    list(APPEND sources ${PROJECT_BINARY_DIR}/tests/bin/device/${name}.spv)
endforeach()
find_program(SEALEVEL_SPIRV_AS spirv-as REQUIRED)
set(bindless ${PROJECT_BINARY_DIR}/tests/bin/device/bindless.spv)
add_custom_command(OUTPUT ${bindless} DEPENDS kernels/bindless.spvasm
                   COMMAND ${SEALEVEL_SPIRV_AS} --target-env spv1.0 ${CMAKE_CURRENT_SOURCE_DIR}/kernels/bindless.spvasm -o ${bindless})

sl_add_test(device SOURCES ${sources} ${bindless} LIBRARIES ze_loader sl_api m)
add_dependencies(test_device ze_sealevel_cpu sealevel-compiler)
# The build tree may be carried to a machine with a GPU.
set_target_properties(test_device PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
