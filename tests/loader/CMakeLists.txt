include(../mock/Mock.cmake)
sl_add_cases(loader mock_scene starting.c ordering.c dispatch.c teardown.c)
sl_add_cases(loader_opened mock_cases opened.c)
# ThreadSanitizer keeps a library's exit handlers after the library is unloaded.
if(CMAKE_C_FLAGS MATCHES sanitize=thread)
    set_tests_properties(loader_opened PROPERTIES DISABLED ON)
endif()
