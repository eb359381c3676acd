/* The sub-commands of `sealevel`. */
#pragma once

#include "base/macros.h"

enum { SL_EXIT_USAGE = 2 };

struct sl_subcommand {
    const char *name;
    const char *synopsis; /* what follows the name */
    const char *summary;
    const char *details; /* for its --help */
    /* `arguments` follow the name, and end with NULL. Gives the exit status. */
    int (*run)(char **arguments);
};

extern const struct sl_subcommand sl_info_command;
extern const struct sl_subcommand sl_top_command;
extern const struct sl_subcommand sl_run_command;
extern const struct sl_subcommand sl_trace_command;
extern const struct sl_subcommand sl_check_command;
extern const struct sl_subcommand sl_compile_command;
extern const struct sl_subcommand sl_cache_command;

/* Each prints a message, and gives the exit status. */
int sl_complain(int status, const char *format, ...) SL_PRINTF(2, 3);
int sl_reject_argument(const char *argument);

/* If the next argument is the option `name`, moves past it. */
bool sl_take_flag(char ***arguments, const char *name);
/* Likewise for "NAME VALUE" or "NAME=VALUE". */
bool sl_take_option(char ***arguments, const char *name, const char **value);
