/* Clang merges the two stores to `partial`, which leaves the barrier in an inner loop of its own. */
kernel void run(global uint *sums, global const uint *in)
{
    local uint partial[64];
    int me = get_local_id(0);
    partial[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step *= 2) {
        if ((me & (2 * step - 1)) == 0)
            partial[me] += partial[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
/*!
[config]
kernel_name: run
[test]
global_size: 128
local_size: 64
arg_out: 0 buffer uint[2] 127 128
arg_in: 1 buffer uint[128] repeat 1 2 3
[test]
name: groups of one
global_size: 2
local_size: 1
arg_out: 0 buffer uint[2] 4 5
arg_in: 1 buffer uint[2] 4 5
!*/
