#include "kernels.h"

#define CALL_X(f) result = f(x)
#define CALL_XY(f) result = f(x, y)
#define CALL_XYZ(f) result = f(x, y, z)
#define CALL_XN(f) result = f(x, n)
#define CALL_X_REAL(f) result = f(x, &second)
#define CALL_X_INT(f) result = f(x, &integer)
#define CALL_XY_INT(f) result = f(x, y, &integer)
#define CALL_TO_INT(f) integer = f(x)

/* Planes in: x, y, z, n. Planes out: result, second, integer. The ints come last, and fill their plane's start. */
#define KERNEL(name, shape, T, W)                                                                \
    kernel void name##_##T##W(global const T *in, global T *out)                                 \
    {                                                                                            \
        size_t plane = get_global_size(0) * (sizeof(#W) == 1 ? 1 : W + 0);                       \
        T##W x = vload##W(AT(0), in), y = vload##W(AT(1), in), z = vload##W(AT(2), in);          \
        int##W n = vload##W(AT(0), (global const int *)(in + 3 * plane)), integer = 0;           \
        T##W result = 0, second = 0;                                                             \
        CALL_##shape(name);                                                                      \
        vstore##W(result, AT(0), out);                                                           \
        vstore##W(second, AT(1), out);                                                           \
        vstore##W(integer, AT(0), (global int *)(out + 2 * plane));                              \
    }

#define FUNCTION(name, shape, ...) KERNEL(name, shape, half, ) KERNEL(name, shape, float, ) KERNEL(name, shape, double, )
#define RELAXED(name, shape, ...) KERNEL(half_##name, shape, float, ) KERNEL(native_##name, shape, float, )
#define VECTOR KERNEL
#include "functions.def"
