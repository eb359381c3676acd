// The index is small only for the work-items that use it. For their neighbours it needs more than 31 bits.
kernel void run(global int *out, ulong start)
{
    local int slots[64];
    ulong id = get_local_id(0), index = start + id % 8 + (id / 8 << 31);
    slots[id] = 100 + id;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = index < 64 ? slots[index] : -1;
}

/*!
[config]
clc_version_min: 12

[test]
name: the first run
kernel_name: run
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] 100 101 102 103 104 105 106 107 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 \
    -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 \
    -1 -1
arg_in: 1 ulong 0

[test]
name: the second run
kernel_name: run
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] -1 -1 -1 -1 -1 -1 -1 -1 100 101 102 103 104 105 106 107 -1 -1 -1 -1 -1 -1 -1 -1 -1 \
    -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 \
    -1 -1
arg_in: 1 ulong 18446744071562067968

[test]
name: the fourth run
kernel_name: run
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 105 106 107 \
    108 109 110 111 112 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 \
    -1 -1
arg_in: 1 ulong 18446744067267100677
!*/
