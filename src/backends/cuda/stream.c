#include "backends/cuda/stream.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* A wait spins, then yields between looks, and at last sleeps, when a sleep adds at most about 1% to it. */
enum {
    SPIN_NANOSECONDS = 50 * 1000,
    YIELD_NANOSECONDS = 20 * 1000 * 1000,
    SLEEP_NANOSECONDS = 150 * 1000,
    HEALTH_CHECK_NANOSECONDS = 5 * 1000 * 1000,
};

static CUresult create_handle(ze_command_queue_priority_t priority, CUstream *handle)
{
    int least = 0, greatest = 0;
    sl_cuda.cuCtxGetStreamPriorityRange(&least, &greatest);
    /* CUDA's default is its least, so there is nothing below normal. */
    return sl_cuda.cuStreamCreateWithPriority(handle, CU_STREAM_NON_BLOCKING,
                                              priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH ? greatest : least);
}

static ze_result_t init_stream(struct sl_stream *stream, ze_command_queue_priority_t priority)
{
    struct sl_cuda_device *device = stream->device;
    void *progress;
    SL_TRY(sl_cuda_allocate_forever(device, ZE_MEMORY_TYPE_HOST, sizeof *stream->progress, &progress));
    stream->progress = progress;
    atomic_store(stream->progress, 0);
    SL_TRY(sl_cuda_enter(device));
    return sl_cuda_finish(device, create_handle(priority, &stream->handle), "create a stream");
}

/* CUDA itself sends a stream's copies to the copy engines, so the queue groups' streams are alike. */
ze_result_t sl_cuda_create_stream(struct sl_backend_device *base, uint32_t queue_group,
                                  ze_command_queue_priority_t priority, struct sl_stream **created)
{
    (void)queue_group;
    struct sl_cuda_device *device = sl_cuda_device_of(base);
    struct sl_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return sl_out_of_memory("a stream");
    stream->device = device;
    ze_result_t result = init_stream(stream, priority);
    if (result != ZE_RESULT_SUCCESS) {
        free(stream);
        return result;
    }
    stream->next = atomic_load(&device->streams);
    while (!atomic_compare_exchange_weak(&device->streams, &stream->next, stream))
        continue;
    *created = stream;
    return ZE_RESULT_SUCCESS;
}

static bool has_reached(const struct sl_stream *stream, uint64_t point)
{
    return atomic_load_explicit(stream->progress, memory_order_acquire) >= point;
}

ze_result_t sl_cuda_mark(struct sl_stream *stream, uint64_t *point)
{
    if (stream->has_unmarked_work) {
        SL_TRY(sl_cuda_enter(stream->device));
        CUresult result =
            sl_cuda.cuStreamWriteValue64(stream->handle, (CUdeviceptr)stream->progress, stream->last_point + 1, 0);
        SL_TRY(sl_cuda_leave(sl_cuda_added(stream, result, "signal the host")));
        stream->last_point++;
        stream->has_unmarked_work = false;
    }
    *point = stream->last_point;
    return ZE_RESULT_SUCCESS;
}

/* Streams share a few hardware queues, so a wait can hold up unrelated work. It cannot deadlock: what it waits for was
 * queued before it. */
ze_result_t sl_cuda_depend(struct sl_stream *stream, struct sl_stream *other, uint64_t point)
{
    SL_TRY(sl_cuda_check_loss(other->device));
    if (has_reached(other, point))
        return ZE_RESULT_SUCCESS;
    SL_TRY(sl_cuda_enter(stream->device));
    CUresult result =
        sl_cuda.cuStreamWaitValue64(stream->handle, (CUdeviceptr)other->progress, point, CU_STREAM_WAIT_VALUE_GEQ);
    return sl_cuda_leave(sl_cuda_added(stream, result, "wait for another stream"));
}

bool sl_cuda_stream_is_idle(struct sl_stream *stream)
{
    if (!stream->has_unmarked_work)
        return has_reached(stream, stream->last_point);
    stream->has_unmarked_work = sl_cuda.cuStreamQuery(stream->handle) != CUDA_SUCCESS;
    return !stream->has_unmarked_work;
}

/* ZE_RESULT_NOT_READY while it has work. */
static ze_result_t query(const struct sl_stream *stream)
{
    SL_TRY(sl_cuda_enter(stream->device));
    CUresult result = sl_cuda.cuStreamQuery(stream->handle);
    return sl_cuda_leave(result == CUDA_ERROR_NOT_READY ? ZE_RESULT_NOT_READY
                                                        : sl_cuda_check(stream->device, result, "run its work"));
}

bool sl_cuda_device_is_idle(struct sl_cuda_device *device)
{
    for (const struct sl_stream *stream = atomic_load(&device->streams); stream; stream = stream->next)
        if (query(stream) == ZE_RESULT_NOT_READY)
            return false;
    return true;
}

/* A fault in any stream shows in all. */
ze_result_t sl_cuda_status(struct sl_backend_device *base)
{
    struct sl_cuda_device *device = sl_cuda_device_of(base);
    SL_TRY(sl_cuda_check_loss(device));
    const struct sl_stream *any = atomic_load(&device->streams);
    ze_result_t result = any ? query(any) : ZE_RESULT_SUCCESS;
    return result == ZE_RESULT_NOT_READY ? ZE_RESULT_SUCCESS : result;
}

/* After a fault the stream never writes its progress, and only CUDA can tell. */
static ze_result_t check_health(struct sl_stream *stream, uint64_t now)
{
    SL_TRY(sl_cuda_check_loss(stream->device));
    if (now < atomic_load_explicit(&stream->next_health_check, memory_order_relaxed))
        return ZE_RESULT_SUCCESS;
    atomic_store_explicit(&stream->next_health_check, now + HEALTH_CHECK_NANOSECONDS, memory_order_relaxed);
    ze_result_t result = query(stream);
    return result == ZE_RESULT_NOT_READY ? ZE_RESULT_SUCCESS : result;
}

static void pause_after(uint64_t waited, uint64_t left)
{
    if (waited < SPIN_NANOSECONDS)
        sl_relax();
    else if (waited < YIELD_NANOSECONDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)SL_MIN(left, SLEEP_NANOSECONDS)}, NULL);
}

ze_result_t sl_cuda_wait(struct sl_stream *stream, uint64_t point, uint64_t deadline)
{
    SL_TRY(sl_cuda_check_loss(stream->device));
    for (uint64_t start = 0; !has_reached(stream, point);) {
        uint64_t now = sl_clock_now();
        start = start ? start : now;
        SL_TRY(check_health(stream, now));
        if (now >= deadline)
            return has_reached(stream, point) ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
        pause_after(now - start, deadline - now);
    }
    /* Only without a deadline, since work that another thread starts just now would prolong this. */
    if (deadline == SL_FOREVER)
        sl_cuda_shed_surplus(stream->device);
    return ZE_RESULT_SUCCESS;
}
