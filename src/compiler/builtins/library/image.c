/* Reading, filtering and writing images, by the rules of OpenCL. A colour is four words: the bits of floats, or
 * integers, as the image's type has it. All branches on the format go the same way in every lane. */
#include "program/image_abi.h"
#include "real.h"

#if BITS == 32
enum { COMPONENTS = 4, HALF_BITS = 16 };

typedef const struct sl_image_descriptor *image_t;

/* Named words, since an array that is indexed by a variable would stay in memory. */
struct texel {
    word a, b, c, d;
};

INLINE bool is_inside(image_t image, uint32_t x, uint32_t y, uint32_t z)
{
    return (x < image->size[0]) & (y < image->size[1]) & (z < image->size[2]);
}

INLINE void *locate(image_t image, uint32_t x, uint32_t y, uint32_t z)
{
    return image->texels + z * image->slice_pitch + y * image->row_pitch + (uint64_t)x * image->texel_bytes;
}

INLINE struct texel load(const void *place, uint32_t size)
{
    const uint8_t *bytes = place;
    const uint16_t *shorts = place;
    const word *words = place;
    struct texel texel = {0};
    if (size % 4 == 0) {
        texel.a = words[0];
        texel.b = size > 4 ? words[1] : 0;
        texel.c = size > 8 ? words[2] : 0;
        texel.d = size > 12 ? words[3] : 0;
    } else if (size % 2 == 0) {
        texel.a = shorts[0];
        if (size > 2)
            texel = (struct texel){.a = texel.a | (word)shorts[1] << 16, .b = shorts[2]};
    } else {
        texel.a = bytes[0] | (size > 1 ? bytes[1] << 8 | bytes[2] << 16 : 0);
    }
    return texel;
}

INLINE void store(void *place, uint32_t size, struct texel texel)
{
    uint8_t *bytes = place;
    uint16_t *shorts = place;
    word *words = place;
    if (size % 4 == 0) {
        words[0] = texel.a;
        if (size > 4)
            words[1] = texel.b;
        if (size > 8)
            words[2] = texel.c;
        if (size > 12)
            words[3] = texel.d;
    } else if (size % 2 == 0) {
        shorts[0] = texel.a;
        if (size > 2) {
            shorts[1] = texel.a >> 16;
            shorts[2] = texel.b;
        }
    } else {
        bytes[0] = texel.a;
        if (size > 1) {
            bytes[1] = texel.a >> 8;
            bytes[2] = texel.a >> 16;
        }
    }
}

/* The floats of 11 and 10 bits are halves without a sign and with a shorter fraction. */
INLINE uint32_t bits_short_of_half(uint32_t bits)
{
    return bits < HALF_BITS ? HALF_BITS - 1 - bits : 0;
}

INLINE word decode(uint32_t type, const struct sl_image_field *field, struct texel texel)
{
    uint32_t index = field->first_bit / BITS, spare = -field->bits % BITS;
    word holder = index & 2 ? (index & 1 ? texel.d : texel.c) : (index & 1 ? texel.b : texel.a);
    word at_top = holder << (spare - field->first_bit) % BITS, most = ~0U >> spare;
    word plain = at_top >> spare;
    signed_word with_sign = (signed_word)at_top >> spare;
    uint16_t half = plain << bits_short_of_half(field->bits);

    word value = type == SL_CHANNEL_SINT ? (word)with_sign : plain;
    if (type == SL_CHANNEL_UNORM)
        value = bits_of((float)(int)plain / (float)most);
    else if (type == SL_CHANNEL_SNORM)
        value = bits_of(at_least((float)with_sign / (float)(most >> 1), -1));
    else if (type == SL_CHANNEL_FLOAT && spare)
        value = bits_of(__builtin_bit_cast(_Float16, half));
    return field->bits ? value : field->constant;
}

INLINE word scale_to_integer(float magnitude, word most)
{
    return (int)rint(fmin(fmax(magnitude, 0), 1) * (float)most);
}

/* Bits above the field's may be set. */
INLINE word encode(uint32_t type, uint32_t bits, word component)
{
    word most = ~0U >> -bits % BITS;
    float x = from_bits(component);
    if (type == SL_CHANNEL_UINT)
        return __builtin_elementwise_min(component, most);
    if (type == SL_CHANNEL_SINT)
        return clamp_int(component, ~(most >> 1), most >> 1);
    if (type == SL_CHANNEL_UNORM)
        return scale_to_integer(x, most);
    if (type == SL_CHANNEL_SNORM)
        return scale_to_integer(fabs(x), most >> 1) * (x < 0 ? -1 : 1);
    if (bits == BITS)
        return component;
    _Float16 half = bits < HALF_BITS ? at_least(x, 0) : x;
    return __builtin_bit_cast(uint16_t, half) >> bits_short_of_half(bits);
}

/* Outside the image a texel is all zeros, which is OpenCL's border colour. */
void sl_image_read(image_t image, int x, int y, int z, word colour[restrict COMPONENTS])
{
    struct texel texel = {0};
    if (is_inside(image, x, y, z))
        texel = load(locate(image, x, y, z), image->texel_bytes);
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        colour[i] = decode(image->channel_type, &image->fields[i], texel);
}

void sl_image_write(image_t image, int x, int y, int z, const word colour[COMPONENTS])
{
    struct texel texel = {0};
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++) {
        const struct sl_image_field *field = &image->fields[i];
        uint32_t index = field->first_bit / BITS;
        word value = (encode(image->channel_type, field->bits, colour[i]) & field->write_mask)
                     << field->first_bit % BITS;
        texel.a |= index == 0 ? value : 0;
        texel.b |= index == 1 ? value : 0;
        texel.c |= index == 2 ? value : 0;
        texel.d |= index == 3 ? value : 0;
    }
    if (is_inside(image, x, y, z))
        store(locate(image, x, y, z), image->texel_bytes, texel);
}

/* The two texels on either side of a coordinate, and the share of the second. */
struct span {
    int first, second;
    float share;
};

INLINE int apply_addressing(int index, int size, uint32_t addressing)
{
    if (addressing == SL_SAMPLER_REPEAT)
        return index < 0 ? index + size : index >= size ? index - size : index;
    return addressing == SL_SAMPLER_CLAMP_TO_BORDER ? index : clamp_int(index, 0, size - 1);
}

INLINE struct span find_span(float coordinate, int size, uint32_t sampler)
{
    uint32_t addressing = sampler & SL_SAMPLER_ADDRESSING;
    float period = sampler & SL_SAMPLER_NORMALIZED ? 1 : (float)size;
    if (addressing == SL_SAMPLER_REPEAT)
        coordinate -= floor(coordinate / period) * period;
    if (addressing == SL_SAMPLER_MIRROR)
        coordinate = fabs(coordinate - rint(coordinate / period / 2) * 2 * period);
    if (sampler & SL_SAMPLER_NORMALIZED)
        coordinate *= (float)size;
    if (sampler & SL_SAMPLER_LINEAR)
        coordinate -= 0.5f;
    coordinate = fmin(fmax(coordinate, -1), (float)size);
    int first = (int)floor(coordinate);
    return (struct span){apply_addressing(first, size, addressing), apply_addressing(first + 1, size, addressing),
                         coordinate - floor(coordinate)};
}

/* A layer is the nearest one, whatever the sampler. */
INLINE struct span choose_span(image_t image, uint32_t sampler, int dimensions, int axis, float coordinate)
{
    if (axis < dimensions)
        return find_span(coordinate, image->size[axis], sampler);
    return (struct span){.first = (int)fmin(fmax(rint(coordinate), 0), (float)image->size[axis] - 1)};
}

INLINE float weight_of(struct span span, bool is_second)
{
    return is_second ? span.share : 1 - span.share;
}

/* `dimensions` does not count an array's layers. */
void sl_image_sample(image_t image, uint32_t sampler, int dimensions, float x, float y, float z,
                     word colour[restrict COMPONENTS])
{
    struct span u = choose_span(image, sampler, dimensions, 0, x);
    struct span v = choose_span(image, sampler, dimensions, 1, y);
    struct span w = choose_span(image, sampler, dimensions, 2, z);
    bool blends = sampler & SL_SAMPLER_LINEAR;
    float sum[COMPONENTS] = {0};
    word last[COMPONENTS];
    int corner = 0;
#pragma nounroll
    do {
        sl_image_read(image, corner & 1 ? u.second : u.first, corner & 2 ? v.second : v.first,
                      corner & 4 ? w.second : w.first, last);
        float weight = weight_of(u, corner & 1) * weight_of(v, corner & 2) * weight_of(w, corner & 4);
#pragma unroll
        for (int i = 0; i < COMPONENTS; i++)
            sum[i] = mad(weight, from_bits(last[i]), sum[i]);
    } while (blends && ++corner < 1 << dimensions);
#pragma unroll
    for (int i = 0; i < COMPONENTS; i++)
        colour[i] = blends && image->fields[i].bits ? bits_of(sum[i]) : last[i];
}
#endif
