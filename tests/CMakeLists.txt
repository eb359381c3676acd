include(${PROJECT_SOURCE_DIR}/cmake/Launchers.cmake)
# Each folder with a CMakeLists.txt is one suite.
sl_add_subfolders()
