if(SEALEVEL_DRIVERS)
    add_executable(leak leak.c)
    target_link_libraries(leak PRIVATE ze_loader)
    set_target_properties(leak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

    sl_add_python_test(command command.py)
    sl_add_python_test(examples examples.py)
    sl_add_python_test(installation installation.py)
endif()
