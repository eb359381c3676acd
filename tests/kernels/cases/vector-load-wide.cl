// Sixteen bytes from an odd address, and sixteen halves that become floats as they are loaded.
kernel void run(global uchar16 *bytes, global const uchar *in, global float16 *floats, global const ushort *halves)
{
    bytes[0] = vload16(0, in + 1);
    floats[0] = vload_half16(0, (global const half *)halves);
}

/*!
[config]
kernel_name: run

[test]
name: one work-item
global_size: 1
arg_out: 0 buffer uchar[16] 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16
arg_in: 1 buffer uchar[17] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16
arg_out: 2 buffer float[16] repeat 1 2 -2 0.5
arg_in: 3 buffer ushort[16] repeat 0x3c00 0x4000 0xc000 0x3800
!*/
