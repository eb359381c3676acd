sl_add_python_test(api interface.py)
