#include "cli/command.h"
#include "cli/run.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each traced process appends to the file, from whatever folder it is in by then. */
static int trace(char **arguments)
{
    const char *device = NULL;
    const char *file = "sealevel.pftrace";
    bool calls_only = false;
    for (;;) {
        if (sl_take_flag(&arguments, "--calls-only"))
            calls_only = true;
        else if (!sl_take_option(&arguments, "--device", &device) && !sl_take_option(&arguments, "-o", &file))
            break;
    }
    /* A wrong command line must not cost an earlier trace. */
    bool has_separator = *arguments && strcmp(*arguments, "--") == 0;
    if (!arguments[has_separator] || (!has_separator && **arguments == '-'))
        return sl_run_program(arguments, device);

    char path[PATH_MAX];
    FILE *emptied = fopen(file, "w");
    if (!emptied || fclose(emptied) != 0 || !realpath(file, path))
        return sl_complain(EXIT_FAILURE, "cannot write %s: %s", file, strerror(errno));
    setenv("SEALEVEL_TRACE", path, true);
    setenv("SEALEVEL_TRACE_DEVICE", calls_only ? "0" : "1", true);
    return sl_run_program(arguments, device);
}

const struct sl_subcommand sl_trace_command = {
    .name = "trace",
    .synopsis = "[-o FILE] [--device cpu|cuda] [--calls-only] -- PROGRAM [ARGUMENT...]",
    .summary = "Records a program's API calls, kernels and copies on one timeline, for Perfetto.",
    .details = "  -o FILE         the trace; the default is sealevel.pftrace\n"
               "  --device NAME   offer only the CPU, or only the NVIDIA GPUs\n"
               "  --calls-only    add no timestamps to the device's work\n\n"
               "When the program ends, a summary goes to standard error.\n",
    .run = trace,
};
