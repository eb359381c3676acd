/* Memory from CUDA, kept for reuse. An allocation from CUDA takes from 3 µs to 3 ms, and giving one back waits for
 * every running kernel. */
#pragma once

#include "device/backend.h"
#include "device/wait.h"

enum { SL_CUDA_PAGE_BYTES = 2 << 20, SL_CUDA_SLOT_CLASSES = 20, SL_CUDA_POOL_ORIGIN_WORDS = 2 };

/* For one type of memory. A zeroed one is empty. */
struct sl_cuda_pool {
    struct sl_lock lock;
    struct sl_cuda_block *partly_used[SL_CUDA_SLOT_CLASSES]; /* by the logarithm of their slot size */
    struct sl_cuda_block *unused;                            /* the most recently used first */
    uint64_t unused_bytes;
    uint32_t unused_count;
    _Atomic uint64_t bytes; /* all that it has from CUDA */
};

/* Whether any so far had SL_LARGE_ALLOCATION bytes or more. */
bool sl_cuda_has_large_allocation(void);
void sl_cuda_note_allocation(uint64_t size);

/* Pinned pages cannot be swapped, so asking for more than the machine has would end in the kernel killing processes. */
bool sl_cuda_exceeds_host_memory(uint64_t bytes);

ze_result_t sl_cuda_allocate(struct sl_memory *memory);
void sl_cuda_free(const struct sl_memory *memory);
/* Of the allocation from CUDA that holds the memory. */
void *sl_cuda_block_address(const struct sl_memory *memory);

struct sl_cuda_device;
/* For the back end's own needs, and never freed. */
ze_result_t sl_cuda_allocate_forever(struct sl_cuda_device *device, ze_memory_type_t type, uint64_t size,
                                     void **address);
