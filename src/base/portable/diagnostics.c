#include "base/portable/diagnostics.h"

#include "base/portable/platform.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum severity { TRACE, DEBUG, INFO, WARN, FAULT, CRITICAL, OFF };

static const char *const severity_names[] = {"trace", "debug", "info", "warn", "error", "critical", "off"};
static const enum severity severity_of[] = {
    [SL_LOG_OFF] = OFF, [SL_LOG_WARNING] = WARN, [SL_LOG_ERROR] = FAULT, [SL_LOG_INFO] = INFO, [SL_LOG_DEBUG] = TRACE};

#define TIME_FIELD "%Y-%m-%d %H:%M:%S.%e"

static const char spaces[] = " \t\r\n";

static FILE *output;
static enum severity threshold = OFF;
static char pattern[256] = "[" TIME_FIELD "] [thread-id: %t] [%l] %v";

bool sl_environment_equals(const char *name, const char *value)
{
    char *text = sl_environment_copy(name);
    if (!text)
        return !*value;
    const char *word = text + strspn(text, spaces);
    size_t length = strlen(value);
    bool equal = strncasecmp(word, value, length) == 0 && !word[length + strspn(word + length, spaces)];
    free(text);
    return equal;
}

/* Upstream takes nothing but 1 for on, so neither do we. */
bool sl_switch_is_on(const char *name)
{
    bool is_on = sl_environment_equals(name, "1");
    if (!is_on && !sl_environment_equals(name, "0") && !sl_environment_equals(name, ""))
        sl_log(SL_LOG_WARNING, "%s is ignored: use 0 or 1", name);
    return is_on;
}

static bool diagnostic_is_on(const char *name)
{
    return sl_environment_equals(name, "2") || sl_switch_is_on(name);
}

/* Leaves `text` as it is when the variable is unset. */
static bool read_setting(const char *name, char *text, size_t size)
{
    char *value = sl_environment_copy(name);
    if (!value)
        return false;
    snprintf(text, size, "%s", value);
    free(value);
    return true;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        sl_make_folder(path);
        *slash = '/';
    }
}

static FILE *open_log_file(void)
{
    char folder[SL_PATH_SIZE / 2] = ".";
    char name[256] = "ze_loader.log";
    const char *subfolder = "";
    if (!read_setting("ZEL_LOADER_LOG_DIR", folder, sizeof folder)) {
        subfolder = "/.oneapi_logs";
        if (!read_setting("HOME", folder, sizeof folder))
            read_setting("USERPROFILE", folder, sizeof folder);
    }
    read_setting("ZEL_LOADER_LOG_FILE", name, sizeof name);
    char path[SL_PATH_SIZE];
    snprintf(path, sizeof path, "%s%s/%s", folder, subfolder, name);
    make_folders(path);
    FILE *file = fopen(path, "a");
    if (!file)
        sl_log(SL_LOG_WARNING, "cannot write the loader's log to %s", path);
    return file;
}

static enum severity read_threshold(void)
{
    for (enum severity severity = TRACE; severity <= OFF; severity++) {
        if (sl_environment_equals("ZEL_LOADER_LOGGING_LEVEL", severity_names[severity]))
            return severity;
    }
    if (!sl_environment_equals("ZEL_LOADER_LOGGING_LEVEL", ""))
        sl_log(SL_LOG_WARNING,
               "ZEL_LOADER_LOGGING_LEVEL is ignored: use trace, debug, info, warn, error, critical or off");
    return WARN;
}

void sl_diagnostics_open(void)
{
    if (diagnostic_is_on("ZEL_LOADER_LOG_CONSOLE"))
        output = stderr;
    else if (diagnostic_is_on("ZEL_ENABLE_LOADER_LOGGING"))
        output = open_log_file();

    if (output) {
        threshold = read_threshold();
        read_setting("ZEL_LOADER_LOG_PATTERN", pattern, sizeof pattern);
    } else if (diagnostic_is_on("ZE_ENABLE_LOADER_DEBUG_TRACE")) {
        output = stderr;
        threshold = DEBUG;
        snprintf(pattern, sizeof pattern, "%s", "ZE_LOADER_DEBUG_TRACE:%v");
    }
}

void sl_diagnostics_close(void)
{
    threshold = OFF;
    if (output && output != stderr)
        fclose(output);
    output = NULL;
}

bool sl_diagnostics_enabled(enum sl_log_level level)
{
    return threshold != OFF && severity_of[level] >= threshold;
}

static int format_time(char *out, size_t size)
{
    struct timespec now;
    struct tm local;
    char seconds[32] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    if (localtime_r(&now.tv_sec, &local))
        strftime(seconds, sizeof seconds, "%Y-%m-%d %H:%M:%S", &local);
    return snprintf(out, size, "%s.%03ld", seconds, now.tv_nsec / 1000000);
}

/* Formats what `*next` starts with, and moves it on. */
static int format_field(char *out, size_t size, const char **next, enum severity severity, const char *message)
{
    const char *field = *next;
    if (strncmp(field, TIME_FIELD, strlen(TIME_FIELD)) == 0) {
        *next += strlen(TIME_FIELD);
        return format_time(out, size);
    }
    bool is_code = field[0] == '%' && field[1];
    *next += is_code ? 2 : 1;
    switch (is_code ? field[1] : '\0') {
    case 'v': return snprintf(out, size, "%s", message);
    case 'l': return snprintf(out, size, "%s", severity_names[severity]);
    case 't': return snprintf(out, size, "%" PRIu64, sl_thread_id());
    case 'P': return snprintf(out, size, "%" PRIu64, sl_process_id());
    case '^':
    case '$': return 0; /* colours */
    default: return snprintf(out, size, "%.*s", (int)(*next - field), field);
    }
}

static void write_line(enum severity severity, const char *message)
{
    char line[2560] = "";
    size_t length = 0;
    for (const char *next = pattern; *next && length < sizeof line;)
        length += (size_t)format_field(line + length, sizeof line - length, &next, severity, message);
    fprintf(output, "%s\n", line);
    fflush(output);
}

void sl_diagnose(enum sl_log_level level, const char *format, ...)
{
    bool is_logged = sl_diagnostics_enabled(level);
    if (!is_logged && !sl_log_enabled(level))
        return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (is_logged)
        write_line(severity_of[level], message);
    if (!is_logged || output != stderr)
        sl_log(level, "%s", message);
}
