if(SEALEVEL_DRIVERS)
    sl_add_python_test(sycl programs.py)
    set_tests_properties(sycl PROPERTIES COST 30)
endif()
