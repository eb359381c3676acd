#pragma once

/* Answers a driver until it goes away. */
void sl_run_server(void);
/* Compiles the files that the command line names. Gives the exit status. */
int sl_run_command(int count, char **arguments);
