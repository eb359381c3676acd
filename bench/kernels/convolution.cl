/* A 2-D filter whose radius is an argument, with coordinates clamped at the edges. */
FUNCTION int clamped(int value, int size)
{
    return value < 0 ? 0 : value >= size ? size - 1 : value;
}

FUNCTION float filter(__global const float *in, __global const float *weights, int x, int y, int width, int height,
                      int radius)
{
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += in[clamped(y + dy, height) * width + clamped(x + dx, width)] *
                   weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    return sum;
}

#ifndef HOST
__kernel void convolution(__global float *out, __global const float *in, __global const float *weights, int radius)
{
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    out[y * width + x] = filter(in, weights, x, y, width, get_global_size(1), radius);
}
#else
static void describe(void)
{
    int width = pick(64, 1920, 7680), height = pick(16, 1080, 4320), radius = 2;
    float *out = buffer(FLOATS, 4L * width * height, 1e-5), *in = random_floats(width * height, 0, 1);
    float *weights = random_floats(25, -1, 1);
    launch("convolution", RANGE(width, height), RANGE(32, 8), "bbbi", out, in, weights, radius);
    flops = 50.0 * width * height;
    PARALLEL for (int i = 0; i < width * height; i++)
        out[i] = filter(in, weights, i % width, i / width, width, height, radius);
}
#endif
