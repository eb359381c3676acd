#include "base/printable.h"
#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct sl_subcommand *const commands[] = {&sl_info_command,  &sl_top_command,   &sl_run_command,
                                                       &sl_trace_command, &sl_check_command, &sl_compile_command,
                                                       &sl_cache_command};

int sl_complain(int status, const char *format, ...)
{
    char text[8192], line[sizeof text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sl_escape(line, sizeof line, text);
    fprintf(stderr, "sealevel: %s%s\n", line, status == SL_EXIT_USAGE ? " (see sealevel --help)" : "");
    return status;
}

int sl_reject_argument(const char *argument)
{
    return sl_complain(SL_EXIT_USAGE, "'%s' is unknown here, or lacks its value", argument);
}

bool sl_take_flag(char ***arguments, const char *name)
{
    bool present = **arguments && !strcmp(**arguments, name);
    *arguments += present;
    return present;
}

bool sl_take_option(char ***arguments, const char *name, const char **value)
{
    char **words = *arguments;
    size_t length = strlen(name);
    if (!words[0] || strncmp(words[0], name, length) != 0)
        return false;
    bool joined = words[0][length] == '=';
    if (!joined && (words[0][length] || !words[1]))
        return false;
    *value = joined ? words[0] + length + 1 : words[1];
    *arguments += joined ? 1 : 2;
    return true;
}

static bool take_help(char ***arguments)
{
    return sl_take_flag(arguments, "--help") || sl_take_flag(arguments, "-h");
}

static void print_usage(FILE *stream)
{
    fputs("Runs Level Zero and SYCL programs on x86-64 and AArch64 CPUs and on NVIDIA GPUs.\n\n", stream);
    for (size_t i = 0; i < SL_COUNT(commands); i++)
        fprintf(stream, "  sealevel %s %s\n      %s\n", commands[i]->name, commands[i]->synopsis, commands[i]->summary);
    fputs("  sealevel COMMAND --help\n  sealevel --version\n", stream);
}

static int dispatch(char **arguments)
{
    if (!*arguments) {
        print_usage(stderr);
        return SL_EXIT_USAGE;
    }
    if (take_help(&arguments)) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (sl_take_flag(&arguments, "--version")) {
        puts("sealevel " SEALEVEL_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < SL_COUNT(commands); i++) {
        const struct sl_subcommand *command = commands[i];
        if (!sl_take_flag(&arguments, command->name))
            continue;
        if (!take_help(&arguments))
            return command->run(arguments);
        printf("usage: sealevel %s %s\n\n%s\n\n%s", command->name, command->synopsis, command->summary,
               command->details);
        return EXIT_SUCCESS;
    }
    return sl_complain(SL_EXIT_USAGE, "there is no command '%s'", *arguments);
}

int main(int argc, char **argv)
{
    int status = dispatch(argv + (argc > 0));
    if (fflush(stdout) != 0 || ferror(stdout))
        return sl_complain(EXIT_FAILURE, "cannot write the output");
    return status;
}
