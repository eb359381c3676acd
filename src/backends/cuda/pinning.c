/* The application's own pages, and those of shared events. */
#include "backends/cuda/host_memory.h"
#include "backends/cuda/optional.h"

static ze_result_t pin(void *address, uint64_t size, bool read_only)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    struct sl_cuda_device *device = sl_cuda_any_device();
    SL_TRY(sl_cuda_enter(device));
    sl_cuda_note_allocation(size);
    CUresult result = sl_cuda.cuMemHostRegister(address, size, flags | (read_only ? CU_MEMHOSTREGISTER_READ_ONLY : 0));
    return sl_cuda_finish(device, result, "pin the application's memory");
}

static void unpin(void *address, uint64_t size)
{
    (void)size;
    if (sl_cuda_enter(sl_cuda_any_device()) == ZE_RESULT_SUCCESS) {
        sl_cuda.cuMemHostUnregister(address);
        sl_cuda_leave(ZE_RESULT_SUCCESS);
    }
}

static void unpin_and_unmap(void *address, uint64_t size)
{
    sl_cuda_retire_mapping(sl_cuda_any_device(), address, size);
}

const struct sl_pinning sl_cuda_pinning = {.pin = pin, .unpin = unpin, .unpin_and_unmap = unpin_and_unmap};
