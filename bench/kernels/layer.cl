/* A convolutional layer over a flat range: coordinates by division, short rows, and a test at each tap. */
FUNCTION float activation(__global const float *in, __global const float *weights, int i, int side, int channels)
{
    int filter = i / (side * side), y = i / side - filter * side, x = i - (filter * side + y) * side;
    float sum = 0;
    for (int channel = 0; channel < channels; channel++) {
        for (int tap = 0; tap < 9; tap++) {
            int u = x + tap % 3 - 1, v = y + tap / 3 - 1;
            if (u >= 0 && v >= 0 && u < side && v < side)
                sum += in[(channel * side + v) * side + u] * weights[(filter * channels + channel) * 9 + tap];
        }
    }
    return sum > 0 ? sum : 0;
}

#ifndef HOST
__kernel void layer(__global float *out, __global const float *in, __global const float *weights, int side,
                    int channels)
{
    int i = get_global_id(0);
    out[i] = activation(in, weights, i, side, channels);
}
#else
static void describe(void)
{
    int side = pick(12, 56, 112), channels = pick(2, 16, 64), filters = pick(8, 32, 128), n = side * side * filters;
    float *out = buffer(FLOATS, 4L * n, 1e-4), *in = random_floats(side * side * channels, -1, 1);
    float *weights = random_floats(filters * channels * 9, -1, 1);
    launch("layer", RANGE(n), RANGE(128), "bbbii", out, in, weights, side, channels);
    flops = 18.0 * n * channels;
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = activation(in, weights, i, side, channels);
}
#endif
