// Halves in memory: rounding on a store, from double without rounding twice, and the strides of vectors of three.
#define STORE_IN_EACH_MODE(x, out)      \
    vstore_half(x, 4 * i, out);         \
    vstore_half_rtz(x, 4 * i + 1, out); \
    vstore_half_rtp(x, 4 * i + 2, out); \
    vstore_half_rtn(x, 4 * i + 3, out)

kernel void run(global half *out, global const float *in)
{
    size_t i = get_global_id(0);
    STORE_IN_EACH_MODE(in[i], out);
}

kernel void from_double(global half *out, global const double *in)
{
    size_t i = get_global_id(0);
    STORE_IN_EACH_MODE(in[i], out);
}

kernel void threes(global float *packed, global half *aligned, global const half *in)
{
    size_t i = get_global_id(0);
    vstore3(vloada_half3(i, in), i, packed);
    vstorea_half3(vload_half3(i, in), i, aligned);
}

/*!
[config]
kernel_name: run

[test]
name: float
global_size: 9
arg_out: 0 buffer ushort[36] 15360 15360 15361 15360 15362 15361 15362 15361 48128 48128 48128 48129 31743 31743 \
    31744 31743 31744 31743 31744 31743 64512 64511 64511 64512 0 0 1 0 32769 32768 32768 32769 1007 1006 1007 1006
arg_in: 1 buffer float[9] 1.00048828125 1.00146484375 -1.0001 65519.0 65520.0 -1000000.0 1e-08 -3e-08 6e-05

[test]
name: double
kernel_name: from_double
global_size: 3
arg_out: 0 buffer ushort[12] 15361 15360 15361 15360 64511 64511 64511 64512 1 0 1 0
arg_in: 1 buffer double[3] 1.0004882812509095 -65519.99999999907 2.980232238769616e-08

[test]
name: vectors of three
kernel_name: threes
global_size: 3
arg_out: 0 buffer float[9] 1 2 3 5 6 7 9 10 11
arg_in: 1 buffer ushort[12] 7 7 7 7 7 7 7 7 7 7 7 7
arg_out: 1 buffer ushort[12] 15360 16384 16896 7 17408 17664 17920 7 18176 18432 18560 7
arg_in: 2 buffer ushort[12] 15360 16384 16896 17408 17664 17920 18176 18432 18560 18688 18816 18944
!*/
