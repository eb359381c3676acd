/* Lets nvcc compile the kernels. Indices are 32 bits wide, as in ordinary CUDA code. */
typedef unsigned char uchar;
typedef unsigned int uint;
typedef unsigned long ulong;

#define __kernel extern "C" __global__
#define __global
#define __local __shared__
#define FUNCTION static __device__

#define AXIS(v, d) ((d) == 0 ? v.x : (d) == 1 ? v.y : v.z)
#define get_local_id(d) AXIS(threadIdx, d)
#define get_local_size(d) AXIS(blockDim, d)
#define get_group_id(d) AXIS(blockIdx, d)
#define get_num_groups(d) AXIS(gridDim, d)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_global_size(d) (get_num_groups(d) * get_local_size(d))
#define get_sub_group_local_id() (threadIdx.x % 32)

#define barrier(flags) __syncthreads()
#define atomic_add atomicAdd
#define rotate(x, n) __funnelshift_l(x, x, n)
#define sub_group_reduce_add(x) __reduce_add_sync(~0u, x)

FUNCTION float4 operator+(float4 a, float4 b)
{
    return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

FUNCTION float4 operator*(float4 a, float k)
{
    return make_float4(a.x * k, a.y * k, a.z * k, a.w * k);
}

FUNCTION float dot(float4 a, float4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
