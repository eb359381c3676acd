/* The address is worked out lane by lane within a store that itself goes lane by lane. */
kernel void run(global uchar *out, ulong base, ulong divisor)
{
    size_t i = get_global_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE); /* by rows, a failed guess would take another way */
    out[(uint)((base + i) / divisor) % 200] = i % 4 + 1;
}
/*!
[config]
kernel_name: run
[test]
name: dividends past 32 bits, and a quotient for each lane
global_size: 128
local_size: 64
arg_out: 0 buffer uchar[128] repeat 1 2 3 4
arg_in: 1 ulong 3000000000
arg_in: 2 ulong 1
!*/
