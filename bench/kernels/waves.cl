/* Nothing but math functions: sin, cos, pow, tanh and atan2. */
FUNCTION float wave(float angle, float size)
{
    return sin(angle) * pow(size, 2.2f) + cos(3 * angle) * tanh(size) + atan2(angle, size);
}

#ifndef HOST
__kernel void waves(__global float *out, __global const float *angles, __global const float *sizes)
{
    size_t i = get_global_id(0);
    out[i] = wave(angles[i], sizes[i]);
}
#else
static void describe(void)
{
    int n = pick(512, 1 << 21, 1 << 25);
    float *out = buffer(FLOATS, 4L * n, 1e-5), *angles = random_floats(n, -20, 20), *sizes = random_floats(n, 0.1, 2);
    launch("waves", RANGE(n), RANGE(256), "bbb", out, angles, sizes);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = wave(angles[i], sizes[i]);
}
#endif
