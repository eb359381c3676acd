/* Monte Carlo with a 64-bit generator: wide multiplications and shifts, and conversions to float. */
FUNCTION float next_unit(ulong *state)
{
    *state = *state * 6364136223846793005ul + 1442695040888963407ul;
    return (uint)((*state ^ *state >> 29) >> 32 & 0x7ff) * (1.0f / 2048);
}

FUNCTION int hits(ulong state, int darts)
{
    int inside = 0;
    for (int dart = 0; dart < darts; dart++) {
        float x = next_unit(&state), y = next_unit(&state);
        inside += x * x + y * y < 1;
    }
    return inside;
}

#ifndef HOST
__kernel void monte_carlo(__global int *out, __global const ulong *seeds, int darts)
{
    size_t i = get_global_id(0);
    out[i] = hits(seeds[i], darts);
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 16, 1 << 22), darts = 100, *out = buffer(EXACT, 4L * n, 0);
    ulong *seeds = (ulong *)random_words(2 * n);
    launch("monte_carlo", RANGE(n), RANGE(128), "bbi", out, seeds, darts);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = hits(seeds[i], darts);
}
#endif
