#include "program/variant.h"

#include <string.h>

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
