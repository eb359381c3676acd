#include "backends/cpu/check.h"

#include "base/finding.h"
#include "base/log.h"
#include <stdarg.h>
#include <stdio.h>

enum { MOST_FINDINGS = 256 };

bool sl_check_is_new(const void *key)
{
    static const void *_Atomic keys[MOST_FINDINGS];
    for (size_t i = 0; i < MOST_FINDINGS; i++) {
        const void *known = keys[i];
        if (!known && atomic_compare_exchange_strong(&keys[i], &known, key))
            return true;
        if (known == key)
            return false;
    }
    return false;
}

void sl_check_report(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sl_log(SL_LOG_WARNING, "%s", text);
    sl_record_finding(text);
}
