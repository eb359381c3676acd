// Each kind of atomic once, with a result that no order of the work-items changes.
kernel void run(global atomic_int *ints, global atomic_uint *uints, global atomic_long *longs, global atomic_flag *flag)
{
    int i = get_global_id(0), x = i * 29 % 64 - 20;
    atomic_fetch_sub(&ints[0], x);
    atomic_fetch_min_explicit(&ints[1], x, memory_order_relaxed);
    atomic_fetch_max_explicit(&ints[2], x, memory_order_acquire, memory_scope_device);
    atomic_fetch_add(&ints[3], atomic_exchange(&ints[4], 7));
    if (!atomic_flag_test_and_set(flag))
        atomic_store_explicit(&ints[5], atomic_load(&ints[5]) + 1, memory_order_release);
    atomic_fetch_min(&uints[0], (uint)x | 4);
    atomic_fetch_max(&uints[1], (uint)x);
    atomic_fetch_and(&uints[2], ~(1u << i % 20));
    atomic_fetch_or(&uints[3], 1u << i % 20);
    atomic_fetch_xor(&uints[4], (uint)(x * x));
    atomic_fetch_add(&longs[0], (long)x << 32);
    atomic_fetch_min(&longs[1], (long)x << 32);
}

/*!
[config]
kernel_name: run
clc_version_min: 20

[test]
name: 2 groups of 37
global_size: 74
local_size: 37
arg_in: 0 buffer int[6] 0 0 0 0 1000 0
arg_out: 0 buffer int[6] -817 -20 43 1511 7 1
arg_in: 1 buffer uint[5] 99 0 4294967295 0 0
arg_out: 1 buffer uint[5] 4 4294967295 4293918720 1048575 225
arg_in: 2 buffer long[2] 0 0
arg_out: 2 buffer long[2] 3508988280832 -85899345920
arg_in: 3 buffer int[1] 0
arg_out: 3 buffer int[1] 1
!*/
