include(${PROJECT_SOURCE_DIR}/tests/mock/Mock.cmake)
add_executable(bench_loader EXCLUDE_FROM_ALL worker.c)
target_link_libraries(bench_loader PRIVATE mock_scene)
# A run path that LD_LIBRARY_PATH overrides, so that one program runs on both loaders.
target_link_options(bench_loader PRIVATE LINKER:--enable-new-dtags)
set_target_properties(bench_loader PROPERTIES OUTPUT_NAME worker RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(bench bench_loader)
