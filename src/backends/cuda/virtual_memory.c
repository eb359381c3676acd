/* Reserved addresses, and pages of device memory to map there. */
#include "backends/cuda/optional.h"

enum { PAGES = 1 }; /* the word of sl_memory.origin with CUDA's handle; the first is 0, as for no pool's memory */

static uint64_t page_size(void)
{
    return SL_CUDA_PAGE_BYTES;
}

/* Ends a call that began with sl_cuda_enter. */
static ze_result_t finish(struct sl_cuda_device *device, CUresult result, const char *action)
{
    return sl_cuda_leave(sl_cuda_check(device, result, action));
}

static ze_result_t reserve(const void *hint, uint64_t size, void **address)
{
    CUdeviceptr start = 0;
    SL_TRY(sl_cuda_enter(sl_cuda_first_device));
    CUresult result = sl_cuda.cuMemAddressReserve(&start, size, SL_CUDA_PAGE_BYTES, (CUdeviceptr)hint, 0);
    SL_TRY(finish(sl_cuda_first_device, result, "reserve addresses"));
    sl_cuda_note_allocation(size);
    *address = sl_cuda_pointer(start);
    return ZE_RESULT_SUCCESS;
}

static void release(void *address, uint64_t size)
{
    if (sl_cuda_enter(sl_cuda_first_device) == ZE_RESULT_SUCCESS)
        finish(sl_cuda_first_device, sl_cuda.cuMemAddressFree((CUdeviceptr)address, size), "release addresses");
}

static ze_result_t create_pages(struct sl_memory *pages)
{
    struct sl_cuda_device *device = sl_cuda_device_of(pages->device);
    if (pages->type != ZE_MEMORY_TYPE_DEVICE)
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "physical memory for an NVIDIA GPU is device memory");
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->handle}};
    unsigned long long handle;
    SL_TRY(sl_cuda_enter(device));
    SL_TRY(finish(device, sl_cuda.cuMemCreate(&handle, pages->size, &properties, 0), "allocate physical memory"));
    pages->origin[PAGES] = handle;
    pages->page_size = SL_CUDA_PAGE_BYTES;
    return ZE_RESULT_SUCCESS;
}

static void destroy_pages(const struct sl_memory *pages)
{
    struct sl_cuda_device *device = sl_cuda_device_of(pages->device);
    if (sl_cuda_enter(device) == ZE_RESULT_SUCCESS)
        finish(device, sl_cuda.cuMemRelease(pages->origin[PAGES]), "free physical memory");
}

static ze_result_t map(void *address, uint64_t size, const struct sl_memory *pages, uint64_t offset)
{
    struct sl_cuda_device *device = sl_cuda_device_of(pages->device);
    if (offset || size != pages->size)
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "CUDA maps physical memory only as a whole");
    SL_TRY(sl_cuda_enter(device));
    return finish(device, sl_cuda.cuMemMap((CUdeviceptr)address, size, 0, pages->origin[PAGES], 0), "map memory");
}

static ze_result_t unmap(void *address, uint64_t size)
{
    SL_TRY(sl_cuda_enter(sl_cuda_first_device));
    return finish(sl_cuda_first_device, sl_cuda.cuMemUnmap((CUdeviceptr)address, size), "unmap memory");
}

static ze_result_t protect(struct sl_backend_device *base, void *address, uint64_t size,
                           ze_memory_access_attribute_t access)
{
    struct sl_cuda_device *device = sl_cuda_device_of(base);
    CUmemAccessDesc rights = {{CU_MEM_LOCATION_TYPE_DEVICE, device->handle}, CU_MEM_ACCESS_FLAGS_PROT_NONE};
    if (access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE)
        rights.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    else if (access == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY)
        rights.flags = CU_MEM_ACCESS_FLAGS_PROT_READ;
    SL_TRY(sl_cuda_enter(device));
    return finish(device, sl_cuda.cuMemSetAccess((CUdeviceptr)address, size, &rights, 1), "set the access to memory");
}

const struct sl_virtual_memory sl_cuda_virtual_memory = {
    .page_size = page_size,
    .reserve = reserve,
    .release = release,
    .create_pages = create_pages,
    .destroy_pages = destroy_pages,
    .map = map,
    .unmap = unmap,
    .protect = protect,
};
