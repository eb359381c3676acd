// A loop that tries an update again, or that reads a volatile value, is no lock, so the fence still keeps the sub-group in step.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void run(global int *out, volatile global int *total, int rounds)
{
    local int slots[32];
    int id = get_local_id(0), old;
    do
        old = *total;
    while (atomic_cmpxchg(total, old, old + id) != old);
    for (int round = 0; round < rounds; round++) {
        int seen, guess = 0;
        while ((seen = atomic_cmpxchg(total, guess, guess + 1)) != guess)
            guess = seen;
    }
    for (int round = 0; round < rounds; round++)
        if (total[1])
            out[id]++;
    slots[id] = id;
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_sub_group);
    out[id] = slots[id ^ 1] - id;
}

/*!
[config]
clc_version_min: 20
spirv_validate: false

[test]
name: neighbours exchange values after the loop
kernel_name: run
global_size: 32
local_size: 32
arg_out: 0 buffer int[32] repeat 1 -1
arg_in: 1 buffer int[2] 0 0
arg_out: 1 buffer int[2] 592 0
arg_in: 2 int 3
!*/
