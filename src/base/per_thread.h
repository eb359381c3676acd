/* A block of memory for each thread, which starts zeroed. In a library that was opened at run time, a _Thread_local
 * variable is allocated at its first use too, but the C library ends the process if that fails. */
#pragma once

#include "base/macros.h"
#include <stdatomic.h>

/* Static, in a library that is never unloaded. */
struct sl_per_thread {
    size_t size;
    void (*destroy)(void *block); /* when its thread ends; `free` will do */
    atomic_ulong key;             /* plus one */
};

/* NULL if memory ran out. */
void *sl_per_thread_get(struct sl_per_thread *variable);
