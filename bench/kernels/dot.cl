/* An integer dot product: a short loop, a sum over the sub-group, and one global atomic for each sub-group. */
#define GROUP 256
#define EACH 16
#ifndef HOST
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

__kernel void clear(__global uint *total)
{
    *total = 0;
}

__kernel void dot_product(__global uint *total, __global const uint *a, __global const uint *b)
{
    int first = get_group_id(0) * GROUP * EACH + get_local_id(0);
    uint sum = 0;
    for (int k = 0; k < EACH; k++)
        sum += a[first + k * GROUP] * b[first + k * GROUP];
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0)
        atomic_add(total, sum);
}
#else
static void describe(void)
{
    int n = pick(1 << 13, 1 << 22, 1 << 26);
    uint *total = buffer(EXACT, 4, 0), *a = random_words(n), *b = random_words(n);
    launch("clear", RANGE(1), RANGE(1), "b", total);
    launch("dot_product", RANGE(n / EACH), RANGE(GROUP), "bbb", total, a, b);
    for (int i = 0; i < n; i++)
        *total += a[i] * b[i];
}
#endif
