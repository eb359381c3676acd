sl_add_python_test(layout layout.py)
if(SEALEVEL_DRIVERS)
    sl_add_python_test(manual manual.py)
endif()
