/* Device memory that passes between processes, as a CUDA IPC handle in a shared file; and the application's own pages,
 * pinned. */
#include "backends/cuda/optional.h"
#include "backends/cuda/pages.h"
#include "device/shared_file.h"
#include <unistd.h>

/* Words of sl_memory.origin, after the pool's. */
enum { FILE_PLUS_ONE = SL_CUDA_POOL_ORIGIN_WORDS, OPENED_BLOCK };

/* The file's content. A handle stands for a whole block of the pool. */
struct description {
    CUipcMemHandle block;
    uint64_t offset, size; /* of the allocation in it */
    uint64_t owner;        /* a process ID */
};

static ze_result_t describe(const struct sl_memory *memory, struct description *description)
{
    struct sl_cuda_device *device = sl_cuda_device_of(memory->device);
    if (memory->type != ZE_MEMORY_TYPE_DEVICE || !memory->origin[0])
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "CUDA gives IPC handles only for a process's own device "
                                                             "allocations; export other memory as a file descriptor");
    CUdeviceptr block = (CUdeviceptr)sl_cuda_block_address(memory);
    *description =
        (struct description){.offset = (CUdeviceptr)memory->address - block, .size = memory->size, .owner = getpid()};
    SL_TRY(sl_cuda_enter(device));
    return sl_cuda_finish(device, sl_cuda.cuIpcGetMemHandle(&description->block, block), "share memory");
}

static ze_result_t share(struct sl_memory *memory, int *file, uint64_t *offset)
{
    *offset = 0;
    *file = (int)memory->origin[FILE_PLUS_ONE] - 1;
    if (*file >= 0)
        return ZE_RESULT_SUCCESS;
    struct description description;
    SL_TRY(describe(memory, &description));
    SL_TRY(sl_shared_file_create(sizeof description, file));
    if (pwrite(*file, &description, sizeof description, 0) != sizeof description) {
        close(*file);
        return sl_out_of_memory("an IPC handle");
    }
    memory->origin[FILE_PLUS_ONE] = *file + 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t open_shared(int file, uint64_t offset, struct sl_memory *memory)
{
    struct description description;
    if (pread(file, &description, sizeof description, 0) != sizeof description || offset ||
        memory->size != description.size || memory->type != ZE_MEMORY_TYPE_DEVICE)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle does not match the memory that it names");
    if (description.owner == (uint64_t)getpid())
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "CUDA opens an IPC handle only in another process");

    struct sl_cuda_device *device = sl_cuda_device_of(memory->device);
    CUdeviceptr block;
    SL_TRY(sl_cuda_enter(device));
    CUresult result = sl_cuda.cuIpcOpenMemHandle(&block, description.block, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    SL_TRY(sl_cuda_finish(device, result, "open another process's memory"));
    sl_cuda_note_allocation(memory->size);
    memory->address = sl_cuda_pointer(block + description.offset);
    memory->page_size = SL_CUDA_PAGE_BYTES;
    memory->origin[OPENED_BLOCK] = block;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_cuda_allocate_any(struct sl_memory *memory)
{
    return memory->is_exportable ? sl_cuda_allocate_exportable(memory) : sl_cuda_allocate(memory);
}

void sl_cuda_free_any(const struct sl_memory *memory)
{
    if (memory->origin[FILE_PLUS_ONE])
        close((int)memory->origin[FILE_PLUS_ONE] - 1);
    if (memory->origin[0]) {
        sl_cuda_free(memory);
    } else if (!memory->origin[OPENED_BLOCK]) {
        sl_cuda_unmap_whole(memory);
        sl_cuda_destroy_pages(memory);
    } else if (sl_cuda_enter(sl_cuda_device_of(memory->device)) == ZE_RESULT_SUCCESS) {
        sl_cuda.cuIpcCloseMemHandle(memory->origin[OPENED_BLOCK]);
        sl_cuda_leave(ZE_RESULT_SUCCESS);
    }
}

const struct sl_sharing sl_cuda_sharing = {
    .share = share,
    .open = open_shared,
    .export_descriptor = sl_cuda_export_descriptor,
    .import_descriptor = sl_cuda_import_descriptor,
};

static ze_result_t pin(void *address, uint64_t size, bool read_only)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    SL_TRY(sl_cuda_enter(sl_cuda_first_device));
    sl_cuda_note_allocation(size);
    CUresult result = sl_cuda.cuMemHostRegister(address, size, flags | (read_only ? CU_MEMHOSTREGISTER_READ_ONLY : 0));
    return sl_cuda_finish(sl_cuda_first_device, result, "pin the application's memory");
}

static void unpin(void *address, uint64_t size)
{
    (void)size;
    if (sl_cuda_enter(sl_cuda_first_device) == ZE_RESULT_SUCCESS) {
        sl_cuda.cuMemHostUnregister(address);
        sl_cuda_leave(ZE_RESULT_SUCCESS);
    }
}

const struct sl_pinning sl_cuda_pinning = {.pin = pin, .unpin = unpin};
