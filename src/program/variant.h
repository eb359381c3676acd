/* Which variant of a kernel a launch runs. The drivers and the compiler's command both choose here, so that the
 * command shows the code that runs. */
#pragma once

#include "program/program.h"

/* All that holds for a launch. `group_count` is NULL if only the device will know it. Inline, since every launch asks.
 */
static inline struct sl_variant sl_variant_of_launch(const uint32_t group_size[3], const uint32_t group_count[3],
                                                     const uint32_t global_offset[3], bool has_aligned_pointers)
{
    bool has_small_ids = group_count;
    struct sl_variant variant;
    for (int i = 0; i < 3; i++) {
        variant.group_size[i] = group_size[i];
        has_small_ids = has_small_ids && (uint64_t)group_count[i] * group_size[i] + global_offset[i] <= INT32_MAX;
    }
    variant.flags = (has_small_ids ? SL_VARIANT_SMALL_IDS : 0) |
                    (global_offset[0] | global_offset[1] | global_offset[2] ? 0 : SL_VARIANT_NO_OFFSET) |
                    (has_aligned_pointers ? SL_VARIANT_ALIGNED_POINTERS : 0);
    if (group_count && (uint64_t)group_count[0] * group_size[0] % SL_WHOLE_ROW_MULTIPLE == 0)
        variant.flags |= SL_VARIANT_WHOLE_ROWS;
    return variant;
}

/* Each keeps only what is worth a variant on its target. The checking mode needs every kernel's group size. */
void sl_narrow_cpu_variant(const struct sl_kernel_info *kernel, bool checks, struct sl_variant *variant);
void sl_narrow_ptx_variant(const struct sl_kernel_info *kernel, bool cooperative, struct sl_variant *variant);
