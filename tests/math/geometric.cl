#include "kernels.h"

/* In the order of `enum plane` in geometric.c. A length fills all components. */
#define KERNEL(T, W, crossed, fast)                                \
    kernel void geometric_##T##W(global const T *in, global T *out) \
    {                                                              \
        T##W p = vload##W(AT(0), in), q = vload##W(AT(1), in);     \
        vstore##W((T##W)length(p), AT(0), out);                    \
        vstore##W((T##W)distance(p, q), AT(1), out);               \
        vstore##W(normalize(p), AT(2), out);                       \
        vstore##W(crossed, AT(3), out);                            \
        fast(W);                                                   \
    }

#define FAST(W)                                            \
    vstore##W((float##W)fast_length(p), AT(4), out);       \
    vstore##W((float##W)fast_distance(p, q), AT(5), out);  \
    vstore##W(fast_normalize(p), AT(6), out)
#define NOT_FAST(W)

KERNEL(half, 2, p, NOT_FAST)
KERNEL(half, 3, cross(p, q), NOT_FAST)
KERNEL(float, , p, FAST)
KERNEL(float, 2, p, FAST)
KERNEL(float, 3, cross(p, q), FAST)
KERNEL(float, 4, cross(p, q), FAST)
KERNEL(double, , p, NOT_FAST)
KERNEL(double, 4, cross(p, q), NOT_FAST)
