# sl_add_launcher(NAME SOURCE KERNELS): a program that uses examples/common.c, and beside it the kernels three times:
# unoptimised.spv and optimised.spv with debug information, and plain.spv without.
function(sl_add_launcher name source kernels)
    set(here ${CMAKE_CURRENT_BINARY_DIR})
    sl_add_spirv(${here}/unoptimised.spv ${kernels} -O0 -g)
    sl_add_spirv(${here}/optimised.spv ${kernels} -g)
    sl_add_spirv(${here}/plain.spv ${kernels})
    add_executable(${name} ${source} ${PROJECT_SOURCE_DIR}/examples/common.c ${here}/unoptimised.spv
                           ${here}/optimised.spv ${here}/plain.spv)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    target_compile_options(${name} PRIVATE -g)
    target_link_libraries(${name} PRIVATE ze_loader)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${here})
endfunction()
