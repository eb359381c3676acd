/* A pass of merge sort, a pair of runs a work-item: each has its own stretch, and moves through it at its own pace. */
FUNCTION void merge_runs(__global uint *out, __global const uint *in, int first, int run)
{
    int left = first, right = first + run, end = right + run;
    for (int k = first; k < end; k++)
        out[k] = right == end || (left < first + run && in[left] <= in[right]) ? in[left++] : in[right++];
}

#ifndef HOST
__kernel void merge(__global uint *out, __global const uint *in, int run)
{
    merge_runs(out, in, 2 * run * get_global_id(0), run);
}
#else
static void describe(void)
{
    int n = pick(1 << 12, 1 << 20, 1 << 24), run = 32;
    uint *out = buffer(EXACT, 4L * n, 0), *in = random_words(n);
    launch("merge", RANGE(n / 2 / run), RANGE(64), "bbi", out, in, run);
    PARALLEL for (int first = 0; first < n; first += 2 * run) {
        sort_words(in + first, run);
        sort_words(in + first + run, run);
        merge_runs(out, in, first, run);
    }
}
#endif
