# A user's project. installed.py puts an example's sources beside it.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C)

if(SEALEVEL_URL)
    include(FetchContent)
    FetchContent_Declare(Sealevel GIT_REPOSITORY ${SEALEVEL_URL} GIT_TAG main)
    FetchContent_MakeAvailable(Sealevel)
else()
    find_package(LevelZero 1.17 REQUIRED CONFIG)
endif()

add_executable(saxpy saxpy.c common.c)
target_link_libraries(saxpy PRIVATE LevelZero::ze_loader m)
configure_file(saxpy.spv saxpy.spv COPYONLY)
