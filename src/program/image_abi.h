/* How images and samplers travel in a kernel's argument block. An image is plain memory, row after row, and kernels
 * decode and filter its texels themselves, so every device has the same formats and gives the same results. */
#pragma once

#include <stdint.h>

enum sl_channel_type { SL_CHANNEL_UINT, SL_CHANNEL_SINT, SL_CHANNEL_UNORM, SL_CHANNEL_SNORM, SL_CHANNEL_FLOAT };

/* Where a texel keeps one of a colour's four components. No field crosses a multiple of 32 bits. */
struct sl_image_field {
    uint32_t first_bit;
    uint32_t bits;       /* 0 if the component is not stored */
    uint32_t constant;   /* what it then reads as: the bits of an integer or a float */
    uint32_t write_mask; /* a one for each of its bits, or 0 if an earlier component is stored there */
};

struct sl_image_descriptor {
    char *texels;
    uint64_t row_pitch;
    uint64_t slice_pitch;
    uint32_t size[3]; /* an array's layers are its last dimension; the unused ones are 1 */
    uint32_t texel_bytes;
    uint32_t channel_type; /* enum sl_channel_type */
    /* The answers to a kernel's queries: SPIR-V's Image Channel Order and Image Channel Data Type. */
    uint32_t spirv_order;
    uint32_t spirv_type;
    struct sl_image_field fields[4];
};

/* A sampler is 8 bytes: an addressing mode, numbered as in SPIR-V, plus the flags. */
enum sl_sampler_bits {
    SL_SAMPLER_UNCHECKED,
    SL_SAMPLER_CLAMP_TO_EDGE,
    SL_SAMPLER_CLAMP_TO_BORDER,
    SL_SAMPLER_REPEAT,
    SL_SAMPLER_MIRROR,
    SL_SAMPLER_ADDRESSING = 7,
    SL_SAMPLER_NORMALIZED = 1 << 3,
    SL_SAMPLER_LINEAR = 1 << 4,
};
