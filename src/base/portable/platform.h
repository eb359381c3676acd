/* What the loader and the layers need of Linux or Windows. Paths and other text are UTF-8. */
#pragma once

#include "base/macros.h"

#ifdef _WIN32
#define SL_LIBRARY_NAME(stem) stem ".dll"
#else
#define SL_LIBRARY_NAME(stem) "lib" stem ".so.1"
#endif

enum { SL_PATH_SIZE = 4096 };

/* A name without a folder is looked for where the system looks. On failure, NULL and the system's words in `reason`. */
void *sl_library_open(const char *path, char *reason, size_t reason_size);
void *sl_library_symbol(void *library, const char *name);
void sl_library_close(void *library);
/* The file of the program or library that holds `address`, and the address as that file counts it. */
bool sl_library_locate(const void *address, char path[SL_PATH_SIZE], uintptr_t *offset);

bool sl_file_exists(const char *path);
void sl_make_folder(const char *path);

/* A copy to free, or NULL if the variable is unset or empty, or the program runs with raised privileges. */
char *sl_environment_copy(const char *name);

/* Reads memory that may not be there. */
bool sl_peek(const void *address, void *out, size_t size);

uint64_t sl_process_id(void);
uint64_t sl_thread_id(void);
/* In bytes, or 0 if unknown. */
uint64_t sl_resident_memory(void);
/* The callers of this function, innermost first. */
size_t sl_backtrace(void **frames, size_t capacity);

/* As pthread_atfork, where there is a fork. */
void sl_at_fork(void (*prepare)(void), void (*parent)(void), void (*child)(void));
