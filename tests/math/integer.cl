#include "kernels.h"

/* In the order of `enum operation` in integer.c. U is the unsigned type. */
#define KERNEL(T, U, W, extra)                                                          \
    kernel void integer_##T##W(global const T *in, global T *out)                       \
    {                                                                                   \
        T##W x = vload##W(AT(0), in), y = vload##W(AT(1), in), z = vload##W(AT(2), in); \
        int plane = 0;                                                                  \
        vstore##W(as_##T##W(abs(x)), AT(plane++), out);                                 \
        vstore##W(as_##T##W(abs_diff(x, y)), AT(plane++), out);                         \
        vstore##W(add_sat(x, y), AT(plane++), out);                                     \
        vstore##W(sub_sat(x, y), AT(plane++), out);                                     \
        vstore##W(hadd(x, y), AT(plane++), out);                                        \
        vstore##W(rhadd(x, y), AT(plane++), out);                                       \
        vstore##W(clamp(x, min(y, z), max(y, z)), AT(plane++), out);                    \
        vstore##W(min(x, y), AT(plane++), out);                                         \
        vstore##W(max(x, y), AT(plane++), out);                                         \
        vstore##W(clz(x), AT(plane++), out);                                            \
        vstore##W(ctz(x), AT(plane++), out);                                            \
        vstore##W(popcount(x), AT(plane++), out);                                       \
        vstore##W(rotate(x, y), AT(plane++), out);                                      \
        vstore##W(mul_hi(x, y), AT(plane++), out);                                      \
        vstore##W(mad_hi(x, y, z), AT(plane++), out);                                   \
        vstore##W(mad_sat(x, y, z), AT(plane++), out);                                  \
        vstore##W(bitselect(x, y, z), AT(plane++), out);                                \
        vstore##W(select(x, y, z), AT(plane++), out);                                   \
        extra(T, U, W);                                                                 \
    }

/* Bits from both halves of the wide result. */
#define UPSAMPLE(T, U, W) vstore##W(convert_##T##W(upsample(x, as_##U##W(y)) >> 4), AT(plane++), out)
#define UPSAMPLE_AND_24(T, U, W)                                     \
    UPSAMPLE(T, U, W);                                               \
    vstore##W(mul24(x >> 8, y >> 8), AT(plane++), out);              \
    vstore##W(mad24(x >> 8, y >> 8, z), AT(plane++), out)
#define NO_MORE(T, U, W)

KERNEL(char, uchar, , UPSAMPLE)
KERNEL(uchar, uchar, , UPSAMPLE)
KERNEL(short, ushort, , UPSAMPLE)
KERNEL(ushort, ushort, , UPSAMPLE)
KERNEL(int, uint, , UPSAMPLE_AND_24)
KERNEL(uint, uint, , UPSAMPLE_AND_24)
KERNEL(long, ulong, , NO_MORE)
KERNEL(ulong, ulong, , NO_MORE)
KERNEL(uchar, uchar, 3, UPSAMPLE)
KERNEL(long, ulong, 2, NO_MORE)

/* Floating-point values pass through as bits. */
kernel void choice_float2(global const uint2 *in, global float2 *out)
{
    uint2 x = in[AT(0)], y = in[AT(1)], z = in[AT(2)];
    out[AT(0)] = bitselect(as_float2(x), as_float2(y), as_float2(z));
    out[AT(1)] = select(as_float2(x), as_float2(y), z);
    out[AT(2)] = nan(x);
}
