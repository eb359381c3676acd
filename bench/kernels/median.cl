/* A running median: an insertion sort in a private array, at indices that depend on the data. */
#define WINDOW 15

FUNCTION float middle(__global const float *in, int count)
{
    float sorted[WINDOW];
    int place;
    for (int k = 0; k < count; k++) {
        float value = in[k];
        for (place = k; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[count / 2];
}

#ifndef HOST
__kernel void median(__global float *out, __global const float *in, int count)
{
    int i = get_global_id(0);
    out[i] = middle(in + i, count);
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 17, 1 << 23);
    float *out = buffer(EXACT, 4L * n, 0), *in = random_floats(n + WINDOW, -1, 1);
    launch("median", RANGE(n), RANGE(128), "bbi", out, in, WINDOW);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = middle(in + i, WINDOW);
}
#endif
