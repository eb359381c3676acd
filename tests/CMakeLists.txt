# Each folder with a CMakeLists.txt is one suite.
sl_add_subfolders()
