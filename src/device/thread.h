/* The threads that a driver starts for itself. */
#pragma once

#include "base/macros.h"

/* Each one's name starts with this. */
#define SL_THREAD_NAME "sealevel"

/* What a kernel or a host function may use. A thread's stack has the driver's own frames on top of that. */
enum { SL_STACK_BYTES = (8 << 20) + (256 << 10) };

/* Starts a detached thread that takes none of the application's POSIX signals, and may run on any of the process's
 * processors. False if it cannot be started. */
bool sl_start_thread(void *(*function)(void *argument), void *argument);

/* Those that are running. None begins or ends until the count is let go. */
uint32_t sl_thread_count_hold(void);
void sl_thread_count_let_go(void);
