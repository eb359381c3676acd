// Atomics through a generic pointer that leads to private memory or to global memory, as an argument decides.
kernel void run(global int *out, int n)
{
    atomic_int own[4];
    for (int i = 0; i < 4; i++)
        atomic_init(&own[i], i);
    atomic_int *target = n > 2 ? (atomic_int *)&own[n & 3] : (atomic_int *)out;
    int expected = 5;
    atomic_fetch_add(target, 2);
    atomic_compare_exchange_strong(target, &expected, 7);
    atomic_store(target, atomic_load(target) + 1);
    out[1] = atomic_load(&own[n & 3]);
}

/*!
[config]
kernel_name: run
clc_version_min: 20

[test]
name: private
global_size: 1
arg_in: 0 buffer int[2] 0 0
arg_out: 0 buffer int[2] 0 8
arg_in: 1 int 3

[test]
name: global
global_size: 1
arg_in: 0 buffer int[2] 10 0
arg_out: 0 buffer int[2] 13 1
arg_in: 1 int 1
!*/
