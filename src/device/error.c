#include "device/error.h"

#include "base/log.h"
#include "base/per_thread.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { REASON_SIZE = 512 };

static struct sl_per_thread last_error = {.size = REASON_SIZE, .destroy = free};

ze_result_t sl_error(ze_result_t result, const char *format, ...)
{
    char unkept[REASON_SIZE];
    char *reason = sl_per_thread_get(&last_error) ?: unkept;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, REASON_SIZE, format, arguments);
    va_end(arguments);
    sl_log(SL_LOG_ERROR, "%s", reason);
    return result;
}

const char *sl_last_error(void)
{
    return sl_per_thread_get(&last_error) ?: "no memory";
}
