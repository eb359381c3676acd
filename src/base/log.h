/* Messages on standard error, chosen by SEALEVEL_LOG. */
#pragma once

#include "base/macros.h"

enum sl_log_level {
    SL_LOG_OFF,
    SL_LOG_WARNING, /* shown by default: a setting that was ignored, a lost device */
    SL_LOG_ERROR,   /* why a call returned an error */
    SL_LOG_INFO,    /* choices: devices, cache hits, a kernel's width */
    SL_LOG_DEBUG,
};

bool sl_log_enabled(enum sl_log_level level);
/* Writes one line, in which control characters are escaped. */
void sl_log(enum sl_log_level level, const char *format, ...) SL_PRINTF(2, 3);
/* For a message of several lines, in which the caller has escaped all names. */
void sl_log_lines(enum sl_log_level level, const char *text);
/* At any level. Unlike fprintf, it does not end the program if standard error is a pipe that nobody reads. */
void sl_print_error(const char *format, ...) SL_PRINTF(1, 2);
