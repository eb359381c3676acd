// Work-items of one sub-group take a lock in turn, which they could not if its fences kept them in step.
#define COUNT(scope)                                                                             \
    kernel void within_##scope(global atomic_int *lock, global int *total)                       \
    {                                                                                            \
        while (atomic_exchange_explicit(lock, 1, memory_order_relaxed, memory_scope_work_group)) \
            continue;                                                                            \
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_##scope); \
        *total += get_local_id(0);                                                               \
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_##scope); \
        atomic_store_explicit(lock, 0, memory_order_relaxed, memory_scope_work_group);           \
    }
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
COUNT(sub_group)
COUNT(work_group)

/*!
[config]
clc_version_min: 20
spirv_validate: false

[test]
name: the scope is the sub-group
kernel_name: within_sub_group
global_size: 8
local_size: 8
arg_in: 0 buffer int[1] 0
arg_in: 1 buffer int[1] 0
arg_out: 1 buffer int[1] 28

[test]
name: the scope is the work-group
kernel_name: within_work_group
global_size: 64
local_size: 64
arg_in: 0 buffer int[1] 0
arg_in: 1 buffer int[1] 0
arg_out: 1 buffer int[1] 2016
!*/
