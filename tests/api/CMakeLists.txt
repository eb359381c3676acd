sl_add_python_test(api interface.py)

if(SEALEVEL_DRIVERS)
    sl_add_python_test(support support.py)
    file(GLOB runtime_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/runtime/*.c)
    add_custom_target(support_table
        COMMAND Python3::Interpreter -B -m generator support ${PROJECT_SOURCE_DIR}/docs ${runtime_sources}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/api)
endif()
