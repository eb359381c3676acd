include(../mock/Mock.cmake)
sl_add_cases(loader mock_scene starting.c ordering.c dispatch.c teardown.c)
sl_add_cases(loader_opened mock_cases opened.c)
