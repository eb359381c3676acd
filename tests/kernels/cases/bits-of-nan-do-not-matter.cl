// Tuning may change a NaN's sign and payload. These functions give a number for a NaN, and it must not change with them.
kernel void run(global int *out, global const uint *bits, float one)
{
    float x = as_float(bits[get_global_id(0)]);
    int exponent, quotient;
    frexp(x, &exponent);
    remquo(x, one, &quotient);
    float ones = pow(one, x) + pow(x, one - 1) + pown(x, (int)one - 1) + fmax(x, one) + minmag(x, one) + step(one, x);
    out[get_global_id(0)] = ones + sign(x) + exponent + quotient + convert_int_sat(x) + (ilogb(x) == FP_ILOGBNAN);
}

/*!
[test]
name: both signs and several payloads
kernel_name: run
global_size: 4
local_size: 1
arg_out: 0 buffer int[4] repeat 7
arg_in: 1 buffer uint[4] 0x7fc00000 0xffc00000 0x7fffffff 0xffd23457
arg_in: 2 float 1
!*/
