/* Bitonic sort in many launches: distant pairs in global memory, near ones in local memory between barriers. */
#define GROUP 256
#ifndef HOST
FUNCTION int lower_of_pair(int pair, int distance)
{
    return 2 * pair - (pair & (distance - 1));
}

/* Every step within a tile, for runs of `first` up to `last` elements. */
__kernel void sort_tiles(__global uint *out, __global const uint *in, int first, int last)
{
    __local uint tile[2 * GROUP];
    int me = get_local_id(0), base = get_group_id(0) * 2 * GROUP, run, distance;
    tile[me] = in[base + me];
    tile[me + GROUP] = in[base + me + GROUP];
    for (run = first; run <= last; run *= 2) {
        for (distance = min(run / 2, GROUP); distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int i = lower_of_pair(me, distance);
            uint a = tile[i], b = tile[i + distance];
            if ((a > b) == !((base + i) & run)) {
                tile[i] = b;
                tile[i + distance] = a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + me] = tile[me];
    out[base + me + GROUP] = tile[me + GROUP];
}

__kernel void exchange(__global uint *data, int run, int distance)
{
    int i = lower_of_pair(get_global_id(0), distance);
    uint a = data[i], b = data[i + distance];
    data[i] = i & run ? max(a, b) : min(a, b);
    data[i + distance] = i & run ? min(a, b) : max(a, b);
}
#else
static void describe(void)
{
    int n = pick(2048, 1 << 18, 1 << 22);
    uint *out = buffer(EXACT, 4L * n, 0), *in = random_words(n);
    launch("sort_tiles", RANGE(n / 2), RANGE(GROUP), "bbii", out, in, 2, 2 * GROUP);
    for (int run = 4 * GROUP; run <= n; run *= 2) {
        for (int distance = run / 2; distance > GROUP; distance /= 2)
            launch("exchange", RANGE(n / 2), RANGE(GROUP), "bii", out, run, distance);
        launch("sort_tiles", RANGE(n / 2), RANGE(GROUP), "bbii", out, out, run, run);
    }
    sort_words(memcpy(out, in, 4L * n), n);
}
#endif
