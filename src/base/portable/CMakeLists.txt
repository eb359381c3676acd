# The part of the base library that also builds for Windows. The loader and the layers use no other.
add_library(sl_portable STATIC diagnostics.c $<IF:$<BOOL:${WIN32}>,windows.c,posix.c> ../arena.c ../demangle.c
                               ../finding.c ../log.c ../map.c ../settings.c)
target_include_directories(sl_portable PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sl_portable PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
    set_target_properties(sl_base PROPERTIES EXCLUDE_FROM_ALL ON)
    target_compile_definitions(sl_portable PRIVATE _POSIX_THREAD_SAFE_FUNCTIONS)
endif()

# sl_add_drop_in(NAME source...): a shared library that takes the place of upstream's of that name.
function(sl_add_drop_in name)
    add_library(${name} SHARED ${ARGN})
    target_link_libraries(${name} PRIVATE sl_portable sl_api_support)
    set_target_properties(${name} PROPERTIES SOVERSION 1)
    if(WIN32)
        set_target_properties(${name} PROPERTIES PREFIX "" ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
        target_link_options(${name} PRIVATE -static)
    else()
        # Programs with upstream's static loader define the same names, and must not capture our own uses of them.
        target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
    endif()
    install(TARGETS ${name}
        RUNTIME DESTINATION bin COMPONENT runtime
        LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT development
        ARCHIVE DESTINATION lib COMPONENT development)
endfunction()
