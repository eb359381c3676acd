// Saturation between integers: narrower, as wide and wider, with and without a change of sign.
kernel void run(global long *out, global const long *in)
{
    long x = in[get_global_id(0)];
    out += 9 * get_global_id(0);
    out[0] = convert_char_sat(x);
    out[1] = convert_uchar_sat(x);
    out[2] = convert_int_sat(x);
    out[3] = convert_ulong_sat(x);
    out[4] = convert_short_sat((ulong)x);
    out[5] = convert_uint_sat((ulong)x);
    out[6] = convert_long_sat((ulong)x);
    out[7] = convert_uint_sat((char)x);
    out[8] = convert_short_sat((uchar)x);
}

/*!
[config]
kernel_name: run

[test]
name: the ends of each range
global_size: 11
arg_out: 0 buffer long[99] 0 0 0 0 0 0 0 0 0 127 127 127 127 127 127 127 127 127 127 128 128 128 128 128 128 0 \
    128 -1 0 -1 0 32767 4294967295 9223372036854775807 0 255 -128 0 -129 0 32767 4294967295 9223372036854775807 127 \
    127 127 255 256 256 256 256 256 0 0 127 255 70000 70000 32767 70000 70000 112 112 127 255 2147483647 2147483648 \
    32767 2147483648 2147483648 0 0 -128 0 -2147483648 0 32767 4294967295 9223372036854775807 0 255 127 255 \
    2147483647 9223372036854775807 32767 4294967295 9223372036854775807 0 255 -128 0 -2147483648 0 32767 4294967295 \
    9223372036854775807 0 0
arg_in: 1 buffer long[11] 0 127 128 -1 -129 256 70000 2147483648 -2147483649 9223372036854775807 \
    -9223372036854775808
!*/
