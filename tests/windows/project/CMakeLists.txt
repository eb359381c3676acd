# The loader, the layers and their tests as a project of its own, for under_wine.py to cross-compile.
cmake_minimum_required(VERSION 3.25)
project(SealevelOnWindows LANGUAGES C)

set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_definitions(_GNU_SOURCE)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
add_subdirectory(${root} sealevel)
find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
# One folder for programs and libraries, where Windows finds the loader.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${Sealevel_BINARY_DIR}/bin)
add_subdirectory(${root}/tests/loader loader)
add_subdirectory(${root}/tests/layers layers)

sl_add_cases(discovery mock_scene ../discovery.c)
target_link_libraries(test_discovery PRIVATE setupapi)
