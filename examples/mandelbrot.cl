kernel void mandelbrot(global int *counts, float step, int limit)
{
    int column = get_global_id(0), row = get_global_id(1), count = 0;
    float real = fma(column, step, -2.0f), imaginary = fma(row, step, -1.25f), x = 0, y = 0;
    for (; count < limit && fma(x, x, y * y) <= 4; count++) {
        float next = fma(x, x, fma(-y, y, real));
        y = fma(x + x, y, imaginary);
        x = next;
    }
    counts[row * get_global_size(0) + column] = count;
}
