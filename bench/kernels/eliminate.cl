/* A step of Gaussian elimination, with x as the row: neighbouring work-items lie a whole row apart. */
FUNCTION void eliminate_at(__global float *out, __global const float *in, int row, int column, int n, int pivot)
{
    out[row * n + column] = in[row * n + column] - in[row * n + pivot] * in[pivot * n + column];
}

#ifndef HOST
__kernel void eliminate(__global float *out, __global const float *in, int n, int pivot)
{
    int row = get_global_id(0), column = get_global_id(1);
    if (row < n && column < n)
        eliminate_at(out, in, row, column, n, pivot);
}
#else
static void describe(void)
{
    int n = pick(70, 2000, 8000);
    float *out = buffer(FLOATS, 4L * n * n, 1e-6), *in = random_floats((size_t)n * n, -1, 1);
    launch("eliminate", RANGE(n, n), RANGE(16, 16), "bbii", out, in, n, 5);
    PARALLEL for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            eliminate_at(out, in, row, column, n, 5);
}
#endif
