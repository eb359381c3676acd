/* Matrix product as a beginner writes it: no tiles, and a size that is no power of two. */
#ifndef HOST
__kernel void matmul(__global float *c, __global const float *a, __global const float *b, int n)
{
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
#else
static void describe(void)
{
    int n = pick(50, 500, 2000);
    float *c = buffer(FLOATS, 4L * n * n, 3e-4), *a = random_floats(n * n, -1, 1), *b = random_floats(n * n, -1, 1);
    launch("matmul", RANGE(n, n), RANGE(16, 16), "bbbi", c, a, b, n);
    flops = 2.0 * n * n * n;
    multiply_matrices(c, a, b, n);
}
#endif
