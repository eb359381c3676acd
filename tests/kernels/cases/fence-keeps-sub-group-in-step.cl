// DPC++ makes the barrier of a part of a sub-group a mere fence. Nothing else here needs the work-items in step.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
__attribute__((noinline)) void meet(void)
{
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_sub_group);
}

kernel void in_callee(global int *out)
{
    local int slots[32];
    int id = get_local_id(0);
    slots[id] = get_global_id(0);
    meet();
    out[get_global_id(0)] = slots[id ^ 1] - get_global_id(0);
}

#define EXCHANGE(scope)                                                                          \
    kernel void within_##scope(global int *out, int half_size)                                   \
    {                                                                                            \
        local int slots[32];                                                                     \
        int id = get_local_id(0), result = 0;                                                    \
        if (id % 4 != 3) {                                                                       \
            slots[id] = get_global_id(0);                                                        \
            atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_##scope); \
            result = slots[id ^ half_size] - get_global_id(0);                                   \
        }                                                                                        \
        out[get_global_id(0)] = result;                                                          \
    }
EXCHANGE(sub_group)
EXCHANGE(work_group)

/*!
[config]
clc_version_min: 20
spirv_validate: false

[test]
name: the fence is in a function
kernel_name: in_callee
global_size: 64
local_size: 32
arg_out: 0 buffer int[64] repeat 1 -1

[test]
name: the scope is the sub-group
kernel_name: within_sub_group
global_size: 512
local_size: 32
arg_out: 0 buffer int[512] repeat 16 16 16 0 16 16 16 0 16 16 16 0 16 16 16 0 -16 -16 -16 0 -16 -16 -16 0 -16 \
    -16 -16 0 -16 -16 -16 0
arg_in: 1 int 16

[test]
name: the scope is the work-group
kernel_name: within_work_group
global_size: 512
local_size: 32
arg_out: 0 buffer int[512] repeat 16 16 16 0 16 16 16 0 16 16 16 0 16 16 16 0 -16 -16 -16 0 -16 -16 -16 0 -16 \
    -16 -16 0 -16 -16 -16 0
arg_in: 1 int 16
!*/
