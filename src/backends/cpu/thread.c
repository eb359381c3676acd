#include "backends/cpu/thread.h"

#include "base/per_thread.h"
#include "device/wait.h"
#include <stdlib.h>
#include <sys/mman.h>

/* Mapped on both sides, so that a vector load beside a local array does no harm. */
enum { SCRATCH_MARGIN = 64 << 10 };

static struct sl_thread spare;
static _Atomic uint64_t spare_size;
static struct sl_lock spare_lock;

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
    size = sl_align_up(size, SCRATCH_MARGIN);
    char *area = mmap(NULL, size + 2UL * SCRATCH_MARGIN, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED)
        return false;
    release_scratch(thread);
    thread->scratch = area + SCRATCH_MARGIN;
    thread->scratch_size = size;
    return true;
}

bool sl_spare_thread_reserve(uint64_t size)
{
    if (size <= spare_size)
        return true;
    sl_lock(&spare_lock);
    bool has_room = sl_thread_reserve_scratch(&spare, size);
    spare_size = spare.scratch_size;
    sl_unlock(&spare_lock);
    return has_room;
}

struct sl_thread *sl_spare_thread_borrow(void)
{
    sl_lock(&spare_lock);
    return &spare;
}

void sl_spare_thread_return(void)
{
    sl_unlock(&spare_lock);
}
