#include "backends/cpu/thread.h"

#include <pthread.h>
#include <sys/mman.h>

/* Mapped on both sides, so that a vector load beside a local array does no harm. */
enum { SCRATCH_MARGIN = 64 << 10 };

static _Thread_local struct sl_thread current;
static pthread_key_t exit_key;
static bool has_exit_key;

struct sl_thread *sl_thread_current(void)
{
    return &current;
}

static void release_scratch(void *argument)
{
    struct sl_thread *thread = argument;
    if (thread->scratch)
        munmap((char *)thread->scratch - SCRATCH_MARGIN, thread->scratch_size + 2UL * SCRATCH_MARGIN);
    thread->scratch = NULL;
    thread->scratch_size = 0;
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, release_scratch) == 0;
}

bool sl_thread_grow_scratch(struct sl_thread *thread, uint64_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    release_scratch(thread);
    size = sl_align_up(size, SCRATCH_MARGIN);
    char *area = mmap(NULL, size + 2UL * SCRATCH_MARGIN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return false;
    thread->scratch = area + SCRATCH_MARGIN;
    thread->scratch_size = size;
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    return true;
}
