/* Which variant of a kernel a launch runs. The drivers and the compiler's command both choose here, so that the
 * command shows the code that runs. */
#pragma once

#include "program/program.h"

/* All that holds for a launch. `group_count` is NULL if only the device will know it. */
struct sl_variant sl_variant_of_launch(const uint32_t group_size[3], const uint32_t group_count[3],
                                       const uint32_t global_offset[3], bool has_aligned_pointers);

/* Each keeps only what is worth a variant on its target. The checking mode needs every kernel's group size. */
void sl_narrow_cpu_variant(const struct sl_kernel_info *kernel, bool checks, struct sl_variant *variant);
void sl_narrow_ptx_variant(const struct sl_kernel_info *kernel, bool cooperative, struct sl_variant *variant);
