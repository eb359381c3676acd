/* Where each format keeps its channels. The layouts for video, which have planes or share channels between texels, are
 * not supported. */
#include "runtime/image.h"

#include <limits.h>

enum { CHANNELS = 4, ONE_AS_FLOAT = 0x3f800000 };

/* SPIR-V's numbers. For the three sizes of a channel type, the first one's. */
enum { ORDER_R, ORDER_A, ORDER_RG, ORDER_RGB = 4, ORDER_RGBA, ORDER_BGRA, ORDER_ARGB, ORDER_ABGR = 19 };
enum { SNORM_8, UNORM_8 = 2, UNORM_565 = 4, UNORM_555, SIGNED_8 = 7, UNSIGNED_8 = 10, HALF = 13, UNORM_101010_2 = 16 };

/* From the lowest bits up. */
static const uint8_t channel_bits[][CHANNELS] = {
    [ZE_IMAGE_FORMAT_LAYOUT_8] = {8},
    [ZE_IMAGE_FORMAT_LAYOUT_8_8] = {8, 8},
    [ZE_IMAGE_FORMAT_LAYOUT_8_8_8] = {8, 8, 8},
    [ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8] = {8, 8, 8, 8},
    [ZE_IMAGE_FORMAT_LAYOUT_16] = {16},
    [ZE_IMAGE_FORMAT_LAYOUT_16_16] = {16, 16},
    [ZE_IMAGE_FORMAT_LAYOUT_16_16_16] = {16, 16, 16},
    [ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16] = {16, 16, 16, 16},
    [ZE_IMAGE_FORMAT_LAYOUT_32] = {32},
    [ZE_IMAGE_FORMAT_LAYOUT_32_32] = {32, 32},
    [ZE_IMAGE_FORMAT_LAYOUT_32_32_32] = {32, 32, 32},
    [ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32] = {32, 32, 32, 32},
    [ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2] = {10, 10, 10, 2},
    [ZE_IMAGE_FORMAT_LAYOUT_11_11_10] = {11, 11, 10},
    [ZE_IMAGE_FORMAT_LAYOUT_5_6_5] = {5, 6, 5},
    [ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1] = {5, 5, 5, 1},
    [ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4] = {4, 4, 4, 4},
};

static const enum sl_channel_type channel_types[] = {
    [ZE_IMAGE_FORMAT_TYPE_UINT] = SL_CHANNEL_UINT,   [ZE_IMAGE_FORMAT_TYPE_SINT] = SL_CHANNEL_SINT,
    [ZE_IMAGE_FORMAT_TYPE_UNORM] = SL_CHANNEL_UNORM, [ZE_IMAGE_FORMAT_TYPE_SNORM] = SL_CHANNEL_SNORM,
    [ZE_IMAGE_FORMAT_TYPE_FLOAT] = SL_CHANNEL_FLOAT,
};

static bool is_supported(const ze_image_format_t *format)
{
    if (format->layout >= SL_COUNT(channel_bits) || format->type >= SL_COUNT(channel_types))
        return false;
    const uint8_t *bits = channel_bits[format->layout];
    if (format->type == ZE_IMAGE_FORMAT_TYPE_FLOAT)
        return bits[0] >= 16 || format->layout == ZE_IMAGE_FORMAT_LAYOUT_11_11_10;
    if (format->type == ZE_IMAGE_FORMAT_TYPE_UINT || format->type == ZE_IMAGE_FORMAT_TYPE_SINT)
        return bits[0];
    /* A float could not carry a normalised value of 32 bits, and a single bit has no room for a sign. */
    return bits[0] && bits[0] <= 16 && (format->type == ZE_IMAGE_FORMAT_TYPE_UNORM || bits[CHANNELS - 1] != 1);
}

static uint32_t spirv_order_of(const ze_image_format_t *format)
{
    static const uint32_t by_red[] = {ORDER_RGBA, ORDER_ARGB, ORDER_BGRA, ORDER_ABGR};
    const uint8_t *bits = channel_bits[format->layout];
    if (bits[3])
        return format->x < SL_COUNT(by_red) ? by_red[format->x] : ORDER_RGBA;
    if (bits[1])
        return bits[2] ? ORDER_RGB : ORDER_RG;
    return format->x != ZE_IMAGE_FORMAT_SWIZZLE_R && format->w == ZE_IMAGE_FORMAT_SWIZZLE_R ? ORDER_A : ORDER_R;
}

/* A format that OpenCL lacks gets the nearest one's number. */
static uint32_t spirv_type_of(const ze_image_format_t *format)
{
    uint32_t size = channel_bits[format->layout][0] / 16; /* 0, 1 or 2 */
    switch (format->type) {
    case ZE_IMAGE_FORMAT_TYPE_UINT: return UNSIGNED_8 + size;
    case ZE_IMAGE_FORMAT_TYPE_SINT: return SIGNED_8 + size;
    case ZE_IMAGE_FORMAT_TYPE_SNORM: return SNORM_8 + (size > 0);
    case ZE_IMAGE_FORMAT_TYPE_FLOAT: return HALF + (size > 1);
    default: break;
    }
    switch (format->layout) {
    case ZE_IMAGE_FORMAT_LAYOUT_5_6_5: return UNORM_565;
    case ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1: return UNORM_555;
    case ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2: return UNORM_101010_2;
    default: return UNORM_8 + (size > 0);
    }
}

/* `taken` has a bit for each channel that an earlier component is stored in. */
static struct sl_image_field describe_field(const ze_image_format_t *format, ze_image_format_swizzle_t swizzle,
                                            bool is_alpha, unsigned *taken)
{
    const uint8_t *bits = channel_bits[format->layout];
    unsigned channel = swizzle == ZE_IMAGE_FORMAT_SWIZZLE_D ? 0 : swizzle;
    struct sl_image_field field = {.bits = channel < CHANNELS ? bits[channel] : 0};
    if (!field.bits) {
        bool is_one = swizzle == ZE_IMAGE_FORMAT_SWIZZLE_1 || swizzle == ZE_IMAGE_FORMAT_SWIZZLE_A ||
                      (swizzle == ZE_IMAGE_FORMAT_SWIZZLE_X && is_alpha);
        bool is_integer = format->type == ZE_IMAGE_FORMAT_TYPE_UINT || format->type == ZE_IMAGE_FORMAT_TYPE_SINT;
        field.constant = is_one && !is_integer ? ONE_AS_FLOAT : is_one;
        return field;
    }
    for (unsigned i = 0; i < channel; i++)
        field.first_bit += bits[i];
    field.write_mask = *taken & 1U << channel ? 0 : (uint32_t)((UINT64_C(1) << field.bits) - 1);
    *taken |= 1U << channel;
    return field;
}

ze_result_t sl_describe_image_format(const ze_image_format_t *format, struct sl_image_descriptor *descriptor)
{
    if (!is_supported(format))
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "there are no images of layout %u and type %u",
                        format->layout, format->type);
    const ze_image_format_swizzle_t swizzles[CHANNELS] = {format->x, format->y, format->z, format->w};
    unsigned taken = 0;
    uint32_t texel_bits = 0;
    for (unsigned i = 0; i < CHANNELS; i++) {
        if (swizzles[i] > ZE_IMAGE_FORMAT_SWIZZLE_D)
            return sl_error(ZE_RESULT_ERROR_INVALID_ENUMERATION, "%u is no swizzle", swizzles[i]);
        descriptor->fields[i] = describe_field(format, swizzles[i], i == CHANNELS - 1, &taken);
        texel_bits += channel_bits[format->layout][i];
    }
    descriptor->texel_bytes = texel_bits / CHAR_BIT;
    descriptor->channel_type = channel_types[format->type];
    descriptor->spirv_order = spirv_order_of(format);
    descriptor->spirv_type = spirv_type_of(format);
    return ZE_RESULT_SUCCESS;
}
