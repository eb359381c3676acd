#pragma once

/* Becomes the program that `arguments` name, after an optional "--", on the drivers for `device`, which may be NULL.
 * Returns only if that fails, with the exit status. */
int sl_run_program(char **arguments, const char *device);
