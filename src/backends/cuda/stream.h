/* A CUDA stream, and its progress: a word of pinned memory that the stream writes, the host polls, and other streams
 * wait for. CUDA's events are not used, since a wait for them cannot have a deadline. */
#pragma once

#include "backends/cuda/device.h"

struct sl_stream {
    struct sl_cuda_device *device;
    struct sl_stream *next; /* of the device */
    CUstream handle;
    struct sl_cuda_graph *graph; /* if set, it takes the work, and there is no handle */
    _Atomic uint64_t *progress;
    _Atomic uint64_t next_health_check;

    /* Only for the calls that add work. */
    uint64_t last_point;
    bool has_unmarked_work;
    bool allows_early_start; /* it ends with a kernel, whose end the start of the next may overlap */
    void *staging;           /* pinned; allocated when first needed, like the next */
    void *device_barrier;    /* see sl_ptx_launch */
};

ze_result_t sl_cuda_create_stream(struct sl_backend_device *base, uint32_t queue_group,
                                  ze_command_queue_priority_t priority, struct sl_stream **created);
ze_result_t sl_cuda_mark(struct sl_stream *stream, uint64_t *point);
ze_result_t sl_cuda_depend(struct sl_stream *stream, struct sl_stream *other, uint64_t point);
ze_result_t sl_cuda_wait(struct sl_stream *stream, uint64_t point, uint64_t deadline);
ze_result_t sl_cuda_status(struct sl_backend_device *base);

/* Whether calls that wait for all running work would return at once. */
bool sl_cuda_device_is_idle(struct sl_cuda_device *device);

/* ---- These need the device's context to be current. */

/* Whether all that was added has run. Only for the calls that add work. */
bool sl_cuda_stream_is_idle(struct sl_stream *stream);

/* Takes the result of a CUDA call that adds work to the stream. */
static inline ze_result_t sl_cuda_added(struct sl_stream *stream, CUresult result, const char *action)
{
    stream->has_unmarked_work = true;
    stream->allows_early_start = false;
    return sl_cuda_check(stream->device, result, action);
}
