/* A process whose main thread calls pthread_exit ends with its last thread. A driver's threads must not count. */
#pragma once

#include <stdbool.h>

/* For the thread that opens a driver, and again in a forked child. Once the application has no thread left, and
 * `is_idle` says that the work which it submitted has run, the process exits with 0. `is_idle` may be NULL. */
void sl_exit_after_last_thread(bool (*is_idle)(void));
