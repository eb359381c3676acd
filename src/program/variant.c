#include "program/variant.h"

#include <string.h>

struct sl_variant sl_variant_of_launch(const uint32_t group_size[3], const uint32_t group_count[3],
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

void sl_narrow_cpu_variant(const struct sl_kernel_info *kernel, bool checks, struct sl_variant *variant)
{
    if (!(kernel->flags & SL_KERNEL_USES_GROUPS) && !checks)
        memset(variant->group_size, 0, sizeof variant->group_size);
    variant->flags &=
        SL_VARIANT_SMALL_IDS | SL_VARIANT_NO_OFFSET | (variant->group_size[0] ? 0 : SL_VARIANT_WHOLE_ROWS);
}

/* A known group size lets a kernel use as many registers as that size allows, so it is always worth a variant. A
 * cooperative launch does without all: its code must be the one whose groups were counted. */
void sl_narrow_ptx_variant(const struct sl_kernel_info *kernel, bool cooperative, struct sl_variant *variant)
{
    variant->flags &= SL_VARIANT_SMALL_IDS | SL_VARIANT_NO_OFFSET | SL_VARIANT_ALIGNED_POINTERS;
    if (!cooperative)
        return;
    variant->flags = 0;
    memcpy(variant->group_size, kernel->required_group_size, sizeof variant->group_size);
}
