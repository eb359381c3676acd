/* Global atomics: some on scattered addresses, and some on one counter that all work-items share. */
#define BINS 65536
#ifndef HOST
__kernel void clear(__global uint *bins)
{
    bins[get_global_id(0)] = 0;
}

__kernel void tally(__global uint *bins, __global uint *odd, __global const uint *in)
{
    uint value = in[get_global_id(0)];
    atomic_add(&bins[value >> 16], value & 0xff);
    if (value & 0x100)
        atomic_add(odd, 1u);
}
#else
static void describe(void)
{
    int n = pick(1024, 1 << 20, 1 << 24);
    uint *bins = buffer(EXACT, 4 * BINS, 0), *odd = buffer(EXACT, 4, 0), *in = random_words(n);
    launch("clear", RANGE(BINS), RANGE(256), "b", bins);
    launch("clear", RANGE(1), RANGE(1), "b", odd);
    launch("tally", RANGE(n), RANGE(256), "bbb", bins, odd, in);
    for (int i = 0; i < n; i++) {
        bins[in[i] >> 16] += in[i] & 0xff;
        *odd += in[i] >> 8 & 1;
    }
}
#endif
