/* Matrix times vector, a row a work-item: neighbours read addresses that lie far apart. */
#ifndef HOST
__kernel void gemv(__global float *y, __global const float *matrix, __global const float *x, int columns)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += matrix[row * columns + k] * x[k];
    y[row] = sum;
}
#else
static void describe(void)
{
    int rows = pick(128, 8192, 1 << 17), columns = pick(50, 1000, 500);
    float *y = buffer(FLOATS, 4L * rows, 2e-4);
    float *matrix = random_floats((size_t)rows * columns, -1, 1), *x = random_floats(columns, -1, 1);
    launch("gemv", RANGE(rows), RANGE(64), "bbbi", y, matrix, x, columns);
    PARALLEL for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int k = 0; k < columns; k++)
            sum += (double)matrix[row * columns + k] * x[k];
        y[row] = sum;
    }
}
#endif
