/* Only a kernel can read the GPU's clock. While the GPU is too busy to run one promptly, the time is worked out from
 * the last reading and the host's clock. */
#include "backends/cuda/code.h"

enum { PATIENCE_NANOSECONDS = 200 * 1000 };

static ze_result_t take_reading(struct sl_cuda_device *device, uint64_t deadline)
{
    struct sl_cuda_clock *clock = &device->clock;
    SL_TRY(sl_cuda_wait(clock->stream, clock->point, 0));
    SL_TRY(sl_cuda_enter(device));
    SL_TRY(sl_cuda_leave(sl_cuda_launch_store(clock->stream, (struct sl_store){.address = clock->reading}, true)));
    SL_TRY(sl_cuda_mark(clock->stream, &clock->point));
    SL_TRY(sl_cuda_wait(clock->stream, clock->point, deadline));
    /* Errs towards the past, so work that is submitted later never seems to have started earlier. */
    clock->offset = *clock->reading - sl_clock_raw();
    return ZE_RESULT_SUCCESS;
}

static ze_result_t read_locked(struct sl_cuda_device *device, uint64_t *now)
{
    struct sl_cuda_clock *clock = &device->clock;
    if (!clock->reading)
        SL_TRY(sl_cuda_allocate_forever(device, ZE_MEMORY_TYPE_HOST, sizeof *clock->reading, (void **)&clock->reading));
    if (!clock->stream)
        SL_TRY(sl_cuda_create_stream(&device->base, 0, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH, &clock->stream));

    ze_result_t result = take_reading(device, clock->latest ? sl_deadline_after(PATIENCE_NANOSECONDS) : SL_FOREVER);
    if (result != ZE_RESULT_NOT_READY)
        SL_TRY(result);
    uint64_t estimate = sl_clock_raw() + clock->offset;
    *now = clock->latest = SL_MAX(clock->latest, estimate);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_cuda_read_clock(struct sl_backend_device *base, uint64_t *now)
{
    struct sl_cuda_device *device = sl_cuda_device_of(base);
    SL_TRY(sl_cuda_check_loss(device));
    sl_lock(&device->clock.lock);
    ze_result_t result = read_locked(device, now);
    sl_unlock(&device->clock.lock);
    return result;
}
