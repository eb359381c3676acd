#include "backends/cpu/thread.h"

#include "base/per_thread.h"
#include <stdlib.h>
#include <sys/mman.h>

/* Mapped on both sides, so that a vector load beside a local array does no harm. */
enum { SCRATCH_MARGIN = 64 << 10 };

static void release_scratch(struct sl_thread *thread)
{
    if (thread->scratch)
        munmap((char *)thread->scratch - SCRATCH_MARGIN, thread->scratch_size + 2UL * SCRATCH_MARGIN);
    thread->scratch = NULL;
    thread->scratch_size = 0;
}

static void destroy(void *thread)
{
    release_scratch(thread);
    free(thread);
}

struct sl_thread *sl_thread_current(void)
{
    static struct sl_per_thread current = {.size = sizeof(struct sl_thread), .destroy = destroy};
    return sl_per_thread_get(&current);
}

bool sl_thread_grow_scratch(struct sl_thread *thread, uint64_t size)
{
    release_scratch(thread);
    size = sl_align_up(size, SCRATCH_MARGIN);
    char *area = mmap(NULL, size + 2UL * SCRATCH_MARGIN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return false;
    thread->scratch = area + SCRATCH_MARGIN;
    thread->scratch_size = size;
    return true;
}
