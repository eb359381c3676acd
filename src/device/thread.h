/* The threads that a driver starts for itself. */
#pragma once

#include <stdbool.h>

/* Starts a detached thread that takes none of the application's POSIX signals. False if it cannot be started. */
bool sl_start_thread(void *(*function)(void *argument), void *argument);
