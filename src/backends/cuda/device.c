#include "backends/cuda/device.h"

#include "backends/cuda/code.h"
#include "backends/cuda/host_memory.h"
#include "base/log.h"
#include "base/per_thread.h"
#include <stdlib.h>

struct sl_cuda_device sl_cuda_devices[SL_MAX_DEVICES];
uint32_t sl_cuda_device_count;

static struct sl_cuda_device *_Atomic first_started;

struct sl_cuda_device *sl_cuda_any_device(void)
{
    struct sl_cuda_device *device = atomic_load(&first_started);
    return device ? device : sl_cuda_devices;
}

/* ---- The thread's state in CUDA. While the application captures a graph, an allocation or a look at a stream would
 * fail and spoil that capture, on any thread that has not declared its calls to be independent of it. */

struct visit {
    uint32_t depth;
    CUstreamCaptureMode applications_mode;
};

static struct sl_per_thread visits = {.size = sizeof(struct visit), .destroy = free};

static ze_result_t push_context(struct sl_cuda_device *device)
{
    SL_TRY(sl_cuda_check(device, sl_cuda.cuCtxPushCurrent(device->context), "use the GPU"));
    struct visit *visit = sl_per_thread_get(&visits);
    if (visit && !visit->depth++) {
        visit->applications_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        sl_cuda.cuThreadExchangeStreamCaptureMode(&visit->applications_mode);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_cuda_leave(ze_result_t result)
{
    struct visit *visit = sl_per_thread_get(&visits);
    if (visit && visit->depth && !--visit->depth)
        sl_cuda.cuThreadExchangeStreamCaptureMode(&visit->applications_mode);
    CUcontext ours;
    sl_cuda.cuCtxPopCurrent(&ours);
    return result;
}

static ze_result_t prepare_context(struct sl_cuda_device *device)
{
    size_t free_bytes, total_bytes;
    SL_TRY(sl_cuda_check(device, sl_cuda.cuCtxGetId(device->context, &device->context_id), "start the GPU"));
    SL_TRY(sl_cuda_check(device, sl_cuda.cuMemGetInfo(&free_bytes, &total_bytes), "measure free memory"));
    SL_TRY(sl_cuda_load_own_kernels(device));
    device->usable_bytes = free_bytes;
    atomic_compare_exchange_strong(&first_started, &(struct sl_cuda_device *){NULL}, device);
    atomic_store(&device->started, true);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t start(struct sl_cuda_device *device)
{
    if (!device->context)
        SL_TRY(
            sl_cuda_check(device, sl_cuda.cuDevicePrimaryCtxRetain(&device->context, device->handle), "start the GPU"));
    SL_TRY(push_context(device));
    return sl_cuda_leave(prepare_context(device));
}

/* After cudaDeviceReset the context may work again under its old handle, but our streams and code are gone, and CUDA
 * would crash on them. */
static ze_result_t check_context(struct sl_cuda_device *device)
{
    unsigned long long id = 0;
    CUresult result = sl_cuda.cuCtxGetId(device->context, &id);
    bool is_another = result == CUDA_SUCCESS && id != device->context_id;
    return sl_cuda_check(device, is_another ? CUDA_ERROR_CONTEXT_IS_DESTROYED : result, "use the GPU");
}

ze_result_t sl_cuda_enter(struct sl_cuda_device *device)
{
    SL_TRY(sl_cuda_check_loss(device));
    if (!atomic_load(&device->started)) {
        sl_lock(&device->start_lock);
        ze_result_t result = atomic_load(&device->started) ? ZE_RESULT_SUCCESS : start(device);
        sl_unlock(&device->start_lock);
        SL_TRY(result);
    }
    SL_TRY(check_context(device));
    return push_context(device);
}

void sl_cuda_shed_surplus(struct sl_cuda_device *device)
{
    if (!atomic_load(&device->has_surplus) || !sl_cuda_device_is_idle(device) || atomic_load(&device->lost))
        return;
    atomic_store(&device->has_surplus, false);
    sl_cuda_unload_retired_code(device);
    sl_cuda_unmap_retired(device);
    sl_cuda_trim_pools(device);
}

void sl_cuda_note_surplus(struct sl_cuda_device *device)
{
    atomic_store(&device->has_surplus, true);
    sl_cuda_shed_surplus(device);
}

/* ---- Errors */

ze_result_t sl_cuda_report_loss(const struct sl_cuda_device *device)
{
    return sl_error(ZE_RESULT_ERROR_DEVICE_LOST, "%s was lost; it works again in a new process",
                    device->base.capabilities.name);
}

static ze_result_t translate(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    case CUDA_ERROR_INVALID_VALUE: return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    case CUDA_ERROR_NOT_INITIALIZED: return ZE_RESULT_ERROR_UNINITIALIZED;
    case CUDA_ERROR_NOT_SUPPORTED: return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: return ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return ZE_RESULT_ERROR_DEVICE_LOST;
    default: return ZE_RESULT_ERROR_UNKNOWN;
    }
}

ze_result_t sl_cuda_fail(struct sl_cuda_device *device, CUresult result, const char *action)
{
    const char *name = device->base.capabilities.name, *reason = sl_cuda_describe(result);
    ze_result_t translated = translate(result);
    if (translated != ZE_RESULT_ERROR_DEVICE_LOST)
        return sl_error(translated, "%s cannot %s: %s (CUDA error %u)", name, action, reason, result);

    /* CUDA shuts down while the process exits, which is no news. */
    if (!atomic_exchange(&device->lost, true) && result != CUDA_ERROR_DEINITIALIZED)
        sl_log(SL_LOG_WARNING, "%s is lost: %s (CUDA error %u)", name, reason, result);
    return sl_error(translated, "%s is lost: %s (CUDA error %u)", name, reason, result);
}
