#include "base/portable/platform.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void *sl_library_open(const char *path, char *reason, size_t reason_size)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        snprintf(reason, reason_size, "%s", dlerror());
    return library;
}

void *sl_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

void sl_library_close(void *library)
{
    dlclose(library);
}

bool sl_library_locate(const void *address, char path[SL_PATH_SIZE], uintptr_t *offset)
{
    Dl_info info;
    struct link_map *map;
    if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP))
        return false;
    *offset = (uintptr_t)address - map->l_addr;
    return realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", path) != NULL;
}

bool sl_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void sl_make_folder(const char *path)
{
    mkdir(path, 0777);
}

char *sl_environment_copy(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? strdup(value) : NULL;
}

/* The kernel reports a bad address where a load would fault. */
bool sl_peek(const void *address, void *out, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    bool copied = write(ends[1], address, size) == (ssize_t)size && read(ends[0], out, size) == (ssize_t)size;
    close(ends[0]);
    close(ends[1]);
    return copied;
}

uint64_t sl_process_id(void)
{
    return (uint64_t)getpid();
}

uint64_t sl_thread_id(void)
{
    return (uint64_t)gettid();
}

uint64_t sl_resident_memory(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

size_t sl_backtrace(void **frames, size_t capacity)
{
    return (size_t)backtrace(frames, (int)capacity);
}

void sl_at_fork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    pthread_atfork(prepare, parent, child);
}
