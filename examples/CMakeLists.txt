add_custom_target(examples ALL)
foreach(name saxpy reduction mandelbrot all_devices)
    sl_add_spirv(${CMAKE_CURRENT_BINARY_DIR}/${name}.spv ${name}.cl)
    add_executable(example_${name} ${name}.c common.c ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
    target_link_libraries(example_${name} PRIVATE ze_loader Threads::Threads m)
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY
                                                                        ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(examples example_${name})
endforeach()
