/* Accesses whose addresses may be derived from each other: down a column, in either direction, and behind guards that
 * skip an index outside the array. */
kernel void column(global int *out, global const int *in, int first, int stride, int rows)
{
    int x = first + get_global_id(0), digits = 0;
    for (int y = 0; y < rows; y++)
        digits = 10 * digits + in[y * stride + x];
    out[get_global_id(0)] = digits;
}

#define GUARDED(name, type)                                                \
    kernel void name(global int *out, global const int *in, type n)        \
    {                                                                      \
        type i = get_global_id(0);                                         \
        int digits = 0;                                                    \
        if (i > 0)                                                         \
            digits = in[i - 1];                                            \
        if (i < n)                                                         \
            digits = 10 * digits + in[i];                                  \
        if (i + 1 < n)                                                     \
            digits = 10 * digits + in[i + 1];                              \
        out[i] = digits;                                                   \
    }
GUARDED(guarded_signed, int)
GUARDED(guarded_unsigned, uint)
/*!
[config]
global_size: 2
[test]
kernel_name: column
arg_out: 0 buffer int[2] 135791 246802
arg_in: 1 buffer int[12] 1 2 3 4 5 6 7 8 9 0 1 2
arg_in: 2 int 0
arg_in: 3 int 2
arg_in: 4 int 6
[test]
name: upwards
kernel_name: column
arg_out: 0 buffer int[2] 197531 208642
arg_in: 1 buffer int[12] 1 2 3 4 5 6 7 8 9 0 1 2
arg_in: 2 int 10
arg_in: 3 int -2
arg_in: 4 int 6
[test]
kernel_name: guarded_signed
global_size: 4
arg_out: 0 buffer int[4] 12 123 23 3
arg_in: 1 buffer int[3] 1 2 3
arg_in: 2 int 3
[test]
kernel_name: guarded_unsigned
global_size: 4
arg_out: 0 buffer int[4] 12 123 23 3
arg_in: 1 buffer int[3] 1 2 3
arg_in: 2 uint 3
!*/
