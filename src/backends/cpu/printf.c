/* A kernel's printf. Each call's text reaches standard output in one piece. */
#include "base/macros.h"
#include "program/cpu_abi.h"

#include <stdio.h>
#include <string.h>

struct values {
    const char *bytes;
    size_t offset;
};

static void take(struct values *values, void *value, size_t size)
{
    values->offset = sl_align_up(values->offset, size);
    memcpy(value, values->bytes + values->offset, size);
    values->offset += size;
}

/* `spec` has flags, a width and a precision, and room for the rest. Only what is checked here reaches C's printf. */
static bool print_value(char *spec, const char *length, char conversion, struct values *values)
{
    union {
        int32_t narrow;
        int64_t wide;
        double real;
        const char *pointer;
    } value;
    char *end = spec + strlen(spec);
    bool is_integer = strchr("diouxX", conversion);
    bool is_wide = is_integer && strchr("lzjt", *length) && *length;
    const char *modifier = is_wide                     ? "l"
                           : !is_integer               ? ""
                           : strcmp(length, "hh") == 0 ? "hh"
                           : strcmp(length, "h") == 0  ? "h"
                                                       : "";
    *stpcpy(end, modifier) = conversion;

    if (is_wide) {
        take(values, &value.wide, sizeof value.wide);
        return printf(spec, value.wide) >= 0;
    }
    if (is_integer || conversion == 'c') {
        take(values, &value.narrow, sizeof value.narrow);
        return printf(spec, value.narrow) >= 0;
    }
    if (strchr("aAeEfFgG", conversion)) {
        take(values, &value.real, sizeof value.real);
        return printf(spec, value.real) >= 0;
    }
    if (conversion == 's' || conversion == 'p') {
        take(values, &value.pointer, sizeof value.pointer);
        return printf(spec, value.pointer) >= 0;
    }
    return false;
}

/* Prints the conversion at `*format` and moves past it. */
static bool print_conversion(const char **format, struct values *values)
{
    char spec[40] = {0};
    char length[3] = {0};
    size_t options = 1 + strspn(*format + 1, "-+ #0123456789.");
    size_t modifiers = strspn(*format + options, "hlzjt");
    char conversion = (*format)[options + modifiers];
    if (!conversion || modifiers >= sizeof length || options + sizeof "hhd" > sizeof spec)
        return false;
    memcpy(spec, *format, options);
    memcpy(length, *format + options, modifiers);
    *format += options + modifiers + 1;
    return conversion == '%' ? putchar('%') != EOF : print_value(spec, length, conversion, values);
}

int32_t sl_host_printf(const char *format, const void *values)
{
    struct values rest = {.bytes = values};
    bool is_fine = true;
    flockfile(stdout);
    while (is_fine && *format) {
        size_t plain = strcspn(format, "%");
        is_fine = fwrite(format, 1, plain, stdout) == plain;
        format += plain;
        if (is_fine && *format)
            is_fine = print_conversion(&format, &rest);
    }
    funlockfile(stdout);
    return is_fine ? 0 : -1;
}
