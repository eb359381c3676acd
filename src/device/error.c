#include "device/error.h"

#include "base/log.h"
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[512];

ze_result_t sl_error(ze_result_t result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    sl_log(SL_LOG_ERROR, "%s", last_error);
    return result;
}

const char *sl_last_error(void)
{
    return last_error;
}
