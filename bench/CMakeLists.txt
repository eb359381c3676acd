# The target `bench` builds a worker for each API that this machine has headers for. bench/runner drives them.
add_custom_target(bench)

function(add_bench_program name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${ARG_SOURCES})
    target_link_libraries(bench_${name} PRIVATE ${ARG_LIBRARIES} m)
    set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name}_worker RUNTIME_OUTPUT_DIRECTORY
                                                                             ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(bench bench_${name})
endfunction()

add_bench_program(ze SOURCES harness/worker.c harness/ze.c LIBRARIES ze_loader)
set_target_properties(bench_ze PROPERTIES EXCLUDE_FROM_ALL OFF)
add_test(NAME bench_kernels COMMAND Python3::Interpreter -B -m runner --build ${PROJECT_BINARY_DIR} --verify ze
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(bench_kernels PROPERTIES COST 20)

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
    add_bench_program(cl SOURCES harness/worker.c harness/cl.c LIBRARIES OpenCL::OpenCL)
endif()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cuda_driver)
    add_bench_program(cuda SOURCES harness/worker.c harness/cuda.c LIBRARIES CUDA::cuda_driver)
    # Its run path would lead to the toolkit's stub of the driver.
    set_target_properties(bench_cuda PROPERTIES SKIP_BUILD_RPATH ON)
endif()

# The runner compiles these for the machine that it runs on. They are here for the compiler's warnings and the linter.
find_package(OpenMP QUIET)
if(OpenMP_C_FOUND)
    add_library(bench_native OBJECT harness/describe.c harness/limits.c)
    target_link_libraries(bench_native PRIVATE OpenMP::OpenMP_C)
endif()

sl_add_subfolders()
