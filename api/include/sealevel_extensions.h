/* What Sealevel's drivers report beyond the specification.
 * SPDX-License-Identifier: MIT */
#pragma once

#include "ze_api.h"

#define SEALEVEL_SUB_SLICE_PROPERTIES_EXT_NAME "SEALEVEL_extension_sub_slice_properties"
#define SEALEVEL_STRUCTURE_TYPE_SUB_SLICE_PROPERTIES ((ze_structure_type_t)0x534c0001)

/* Chain it to ze_device_compute_properties_t. A sub-slice is an SM of a GPU, or a core of a CPU. */
typedef struct sealevel_sub_slice_properties_t {
    ze_structure_type_t stype;
    void *pNext;
    uint32_t sharedLocalMemory; /* in bytes, for all the groups that a sub-slice runs at once */
} sealevel_sub_slice_properties_t;

#define SEALEVEL_STRUCTURE_TYPE_KERNEL_REGISTER_PROPERTIES ((ze_structure_type_t)0x534c0002)

/* Chain it to ze_kernel_properties_t, which then compiles the kernel for its current group size. A device that does not
 * give each work-item registers of its own leaves it unchanged. */
typedef struct sealevel_kernel_register_properties_t {
    ze_structure_type_t stype;
    void *pNext;
    uint32_t registers;  /* of each work-item */
    uint32_t stackBytes; /* likewise: spilled registers, and private arrays that stay in memory */
} sealevel_kernel_register_properties_t;
