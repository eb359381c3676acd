find_library(OCLGRIND_RUNTIME oclgrind-rt PATH_SUFFIXES oclgrind)
if(OpenCL_FOUND AND OCLGRIND_RUNTIME)
    add_bench_program(oclgrind SOURCES ../harness/worker.c ../harness/cl.c oclgrind.c LIBRARIES ${OCLGRIND_RUNTIME})
    # The library calls itself libOpenCL.so, as the system's loader does.
    file(CREATE_LINK ${OCLGRIND_RUNTIME} ${CMAKE_CURRENT_BINARY_DIR}/libOpenCL.so SYMBOLIC)
    set_target_properties(bench_oclgrind PROPERTIES BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR}
                                                    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
