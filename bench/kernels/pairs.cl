/* The first reduction that a tutorial shows: at each level, work-items that lie further apart add a pair. */
#define GROUP 256
#ifndef HOST
__kernel void pairs(__global uint *sums, __global const uint *in)
{
    __local uint partial[GROUP];
    int me = get_local_id(0);
    partial[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step *= 2) {
        if ((me & (2 * step - 1)) == 0)
            partial[me] += partial[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
#else
static void describe(void)
{
    int n = pick(1024, 1 << 21, 1 << 25);
    uint *sums = buffer(EXACT, 4L * n / GROUP, 0), *in = random_words(n);
    launch("pairs", RANGE(n), RANGE(GROUP), "bb", sums, in);
    for (int i = 0; i < n; i++)
        sums[i / GROUP] += in[i];
}
#endif
