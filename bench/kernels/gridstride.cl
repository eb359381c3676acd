/* The loop that CUDA programmers write: few work-items, each striding over the whole array. */
#ifndef HOST
__kernel void gridstride(__global float *out, __global const float *x, __global const float *y, float a, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = fmax(a * x[i] + y[i], 0.0f);
}
#else
static void describe(void)
{
    int n = pick(3000, 4000037, 64000037), items = pick(512, 64 * 256, 2048 * 256);
    float *out = buffer(FLOATS, 4L * n, 1e-6), *x = random_floats(n, -1, 1), *y = random_floats(n, -1, 1);
    launch("gridstride", RANGE(items), RANGE(256), "bbbfi", out, x, y, 1.5, n);
    for (int i = 0; i < n; i++)
        out[i] = fmax(1.5 * x[i] + y[i], 0);
}
#endif
