// LLVM's intrinsics for which the translator writes functions of its own, some of them wrong.
kernel void run(global uint4 *out, global const uint2 *in, global uchar *bytes)
{
    size_t i = get_global_id(0);
    uint a = in[i].x, b = in[i].y, product;
    out[i].x = __builtin_mul_overflow(a, b, &product);
    out[i].y = __builtin_rotateleft32(a, b);
    out[i].z = __builtin_rotateright32(a, b);
    out[i].w = __builtin_bswap32(a);
    __builtin_memset(bytes + 4 * i, a, b % 5);
}

/*!
[config]
kernel_name: run

[test]
name: whole turns, and products at the limit
global_size: 7
arg_out: 0 buffer uint[28] 0 0 0 0 1 305419896 305419896 2018915346 0 3 3221225472 16777344 1 65536 65536 256 0 \
    131070 2147516415 4294901760 1 12582912 3072 50331648 1 4294967279 4026531839 4278190079
arg_in: 1 buffer uint[14] 0 0 305419896 32 2147483649 1 65536 65536 65535 65537 3 1431655766 4294967294 36
arg_in: 2 buffer uchar[28] 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9
arg_out: 2 buffer uchar[28] 9 9 9 9 120 120 9 9 1 9 9 9 0 9 9 9 255 255 9 9 3 9 9 9 254 9 9 9
!*/
