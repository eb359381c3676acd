// Atomic additions keep denormal inputs and results, and the signs of zeros. All values are given as bits.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
enum { DEVICE = 1, RELAXED = 0, ACQUIRE_RELEASE = 8 };
float __attribute__((overloadable)) __spirv_AtomicFAddEXT(global float *, int, int, float);
float __attribute__((overloadable)) __spirv_AtomicFAddEXT(local float *, int, int, float);
float __attribute__((overloadable)) __spirv_AtomicFAddEXT(float *, int, int, float);
double __attribute__((overloadable)) __spirv_AtomicFAddEXT(global double *, int, int, double);

kernel void in_global(global float *sums, global float *before, global const float *in)
{
    int i = get_global_id(0);
    before[i] = __spirv_AtomicFAddEXT(sums + i, DEVICE, RELAXED, in[i]);
}

kernel void in_any(global float *sums, global float *before, global const float *in, int in_local)
{
    local float copies[16];
    int i = get_global_id(0);
    copies[i] = sums[i];
    float *sum = i % 2 == in_local ? (float *)(copies + i) : (float *)(sums + i);
    before[i] = __spirv_AtomicFAddEXT(sum, DEVICE, ACQUIRE_RELEASE, in[i]);
    sums[i] = *sum;
}

kernel void together(global float *floats, global double *doubles, uint bits)
{
    local float shared;
    if (get_local_id(0) == 0)
        shared = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    __spirv_AtomicFAddEXT(floats, DEVICE, RELAXED, as_float(bits));
    __spirv_AtomicFAddEXT(&shared, DEVICE, RELAXED, as_float(bits));
    __spirv_AtomicFAddEXT(doubles, DEVICE, RELAXED, as_double((ulong)bits));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        __spirv_AtomicFAddEXT(floats + 1, DEVICE, RELAXED, shared);
}

/*!
[config]
clc_version_min: 20
spirv_extensions: SPV_EXT_shader_atomic_float_add

[test]
name: global
kernel_name: in_global
global_size: 16
local_size: 16
arg_in: 0 buffer uint[16] 0 1000 1000 2147483648 2147483648 8388609 8388607 8388607 2155872255 \
    2155872255 201326593 192937985 77 1069547520 1065353216 5
arg_out: 0 buffer uint[16] 5 1000 1000 0 2147483648 1 16777215 218103808 218103808 209715199 \
    8388608 4194304 1065353216 1081081856 1065353216 0
arg_out: 1 buffer uint[16] 0 1000 1000 2147483648 2147483648 8388609 8388607 8388607 2155872255 \
    2155872255 201326593 192937985 77 1069547520 1065353216 5
arg_in: 2 buffer uint[16] 5 0 2147483648 0 2147483648 2155872256 8388608 218103808 218103808 \
    209715200 2348810240 2340421632 1065353216 1074790400 9 2147483653

[test]
name: generic, even ones local
kernel_name: in_any
global_size: 16
local_size: 16
arg_in: 0 buffer uint[16] 0 1000 1000 2147483648 2147483648 8388609 8388607 8388607 2155872255 \
    2155872255 201326593 192937985 77 1069547520 1065353216 5
arg_out: 0 buffer uint[16] 5 1000 1000 0 2147483648 1 16777215 218103808 218103808 209715199 \
    8388608 4194304 1065353216 1081081856 1065353216 0
arg_out: 1 buffer uint[16] 0 1000 1000 2147483648 2147483648 8388609 8388607 8388607 2155872255 \
    2155872255 201326593 192937985 77 1069547520 1065353216 5
arg_in: 2 buffer uint[16] 5 0 2147483648 0 2147483648 2155872256 8388608 218103808 218103808 \
    209715200 2348810240 2340421632 1065353216 1074790400 9 2147483653
arg_in: 3 int 0

[test]
name: generic, odd ones local
kernel_name: in_any
global_size: 16
local_size: 16
arg_in: 0 buffer uint[16] 0 1000 1000 2147483648 2147483648 8388609 8388607 8388607 2155872255 \
    2155872255 201326593 192937985 77 1069547520 1065353216 5
arg_out: 0 buffer uint[16] 5 1000 1000 0 2147483648 1 16777215 218103808 218103808 209715199 \
    8388608 4194304 1065353216 1081081856 1065353216 0
arg_out: 1 buffer uint[16] 0 1000 1000 2147483648 2147483648 8388609 8388607 8388607 2155872255 \
    2155872255 201326593 192937985 77 1069547520 1065353216 5
arg_in: 2 buffer uint[16] 5 0 2147483648 0 2147483648 2155872256 8388608 218103808 218103808 \
    209715200 2348810240 2340421632 1065353216 1074790400 9 2147483653
arg_in: 3 int 1

[test]
name: many on one sum
kernel_name: together
global_size: 256
local_size: 64
arg_in: 0 buffer uint[2] 0 1
arg_out: 0 buffer uint[2] 768 769
arg_in: 1 buffer ulong[1] 2
arg_out: 1 buffer ulong[1] 770
arg_in: 2 uint 3
!*/
