add_custom_target(examples ALL)

# add_example(NAME [library...])
function(add_example name)
    sl_add_spirv(${CMAKE_CURRENT_BINARY_DIR}/${name}.spv ${name}.cl ${clang_flags})
    add_executable(example_${name} ${name}.c common.c ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
    target_link_libraries(example_${name} PRIVATE ze_loader ${ARGN})
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY
                                                                        ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(examples example_${name})
endfunction()

add_example(first)
add_example(saxpy)
add_example(reduction)
add_example(mandelbrot m)
add_example(all_devices Threads::Threads)

set(clang_flags -O0 -g)
add_example(faults)
unset(clang_flags)
target_compile_options(example_faults PRIVATE -g)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
    add_example(halo MPI::MPI_C)
endif()
