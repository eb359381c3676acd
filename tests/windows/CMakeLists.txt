if(SEALEVEL_SLOW_TESTS)
    sl_add_python_test(windows under_wine.py)
    set_tests_properties(windows PROPERTIES COST 50)
endif()
