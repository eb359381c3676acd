find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sl_device STATIC ${sources})
target_include_directories(sl_device SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(sl_device PUBLIC sl_api sl_base sl_program)
