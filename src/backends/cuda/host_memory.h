/* Pinned memory of the host's. */
#pragma once

#include "backends/cuda/device.h"
#include "device/shared_file.h"

/* Where the memory lies in a shared file. The key is 0 if it is CUDA's own, which no other process can map. */
struct sl_cuda_host_place {
    struct sl_file_reference file;
    uint64_t offset;
};

/* ---- These need a device's context to be current. */

CUresult sl_cuda_allocate_host(const struct sl_cuda_device *device, uint64_t bytes, void **address,
                               struct sl_cuda_host_place *place);
void sl_cuda_free_host(void *address, uint64_t bytes, const struct sl_cuda_host_place *place);

/* Maps whole pages of a shared file, at a multiple of SL_CUDA_PAGE_BYTES, and pins them. */
CUresult sl_cuda_map_host(int file, uint64_t offset, uint64_t bytes, void **address);

/* ---- These need no context. Unpinning waits for every running kernel, so pinned mappings are only retired until the
 * device is idle, or there are many. */

void sl_cuda_retire_mapping(struct sl_cuda_device *device, void *address, uint64_t bytes);
void sl_cuda_unmap_retired(struct sl_cuda_device *device);
