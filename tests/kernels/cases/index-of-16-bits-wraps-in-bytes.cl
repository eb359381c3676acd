// An unscaled index of 16 or 8 bits wraps, where NVIDIA's assembler would move its constant into the address.
kernel void run(global uchar *out, global const uchar *table, global const ushort *shorts, global const uchar *bytes)
{
    size_t i = get_global_id(0);
    out[i] = table[(ushort)(shorts[i] + 1000)];
    out[4 + i] = table[(uchar)(bytes[i] + 100)];
}

/*!
[config]
kernel_name: run

[test]
name: all wrap
global_size: 4
local_size: 4
arg_out: 0 buffer uchar[8] 10 11 12 14 14 13 12 10
arg_in: 1 buffer uchar[70000] repeat 10 11 12 13 14
arg_in: 2 buffer ushort[4] 64536 64537 64538 64540
arg_in: 3 buffer uchar[4] 160 159 158 156
!*/
