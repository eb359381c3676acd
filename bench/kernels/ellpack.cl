/* Sparse matrix times vector with padded columns: many streams at once, and a lookup under a condition. */
FUNCTION float row_product(__global const int *columns, __global const float *values, __global const float *x, int row,
                           int rows, int length)
{
    float sum = 0;
    for (int k = 0; k < length; k++) {
        int column = columns[k * rows + row];
        if (column % 16)
            sum += values[k * rows + row] * x[column];
    }
    return sum;
}

#ifndef HOST
__kernel void ellpack(__global float *y, __global const int *columns, __global const float *values,
                      __global const float *x, int rows, int length)
{
    int row = get_global_id(0);
    y[row] = row_product(columns, values, x, row, rows, length);
}
#else
static void describe(void)
{
    int rows = pick(192, 240000, 3840000), length = 16, *columns = random_below(rows * length, 8000);
    float *values = random_floats(rows * length, -1, 1), *x = random_floats(8000, -1, 1);
    float *y = buffer(FLOATS, 4L * rows, 1e-5);
    launch("ellpack", RANGE(rows), RANGE(192), "bbbbii", y, columns, values, x, rows, length);
    PARALLEL for (int row = 0; row < rows; row++)
        y[row] = row_product(columns, values, x, row, rows, length);
}
#endif
