sl_add_test(base SOURCES base.c LIBRARIES sl_base)
