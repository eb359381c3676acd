file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sl_base STATIC ${sources})
target_include_directories(sl_base PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(sl_base PUBLIC SEALEVEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(sl_base PUBLIC Threads::Threads)

add_subdirectory(portable)
