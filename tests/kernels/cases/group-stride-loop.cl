// A large group strides over an array, some work-items for a round more than others, and then meets.
kernel void run(global uint *total, global const uint *in, uint count)
{
    local uint sums[1024];
    uint me = get_local_id(0), sum = 0, i;
    for (i = me; i < count; i += get_local_size(0))
        sum += in[i];
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(total, sums[1023 - me]);
}

/*!
[config]
kernel_name: run
global_size: 2048
local_size: 1024

[test]
name: three rounds and a bit
arg_in: 0 buffer uint[1] 0
arg_out: 0 buffer uint[1] 12600
arg_in: 1 buffer uint[3150] repeat 1 2 3
arg_in: 2 uint 3150

[test]
name: most never enter the loop
arg_in: 0 buffer uint[1] 0
arg_out: 0 buffer uint[1] 300
arg_in: 1 buffer uint[75] repeat 1 2 3
arg_in: 2 uint 75
!*/
