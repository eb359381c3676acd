/* Matrix product through tiles in local memory. */
#define TILE 16
#ifndef HOST
__kernel void sgemm(__global float *c, __global const float *a, __global const float *b, int n)
{
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += TILE) {
        a_tile[y][x] = a[row * n + t + x];
        b_tile[y][x] = b[(t + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
#else
static void describe(void)
{
    int n = pick(48, 496, 2032);
    float *c = buffer(FLOATS, 4L * n * n, 3e-4), *a = random_floats(n * n, -1, 1), *b = random_floats(n * n, -1, 1);
    launch("sgemm", RANGE(n, n), RANGE(TILE, TILE), "bbbi", c, a, b, n);
    flops = 2.0 * n * n * n;
    multiply_matrices(c, a, b, n);
}
#endif
