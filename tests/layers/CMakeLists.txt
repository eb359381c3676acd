include(../mock/Mock.cmake)
sl_add_cases(validation mock_scene validated.c arguments.c lifetime.c lists.c threads.c events.c reports.c)
sl_add_cases(tracing mock_scene tracing.c)

if(SEALEVEL_DRIVERS)
    sl_add_python_test(validated_device device_suite.py)
    sl_add_python_test(recorded_trace recorded_trace.py)
endif()
