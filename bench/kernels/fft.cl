/* Many Fourier transforms, by Stockham's radix-2 passes over pairs of floats: one launch a pass. */
#define HALF 512
#ifdef HOST
typedef struct {
    float x, y;
} float2;
#endif

FUNCTION void butterfly(__global float2 *out, __global const float2 *in, __global const float2 *roots, int i, int pass)
{
    int span = 1 << pass, k = i & (span - 1), j = 2 * i - k;
    float2 a = in[i], b = in[i + HALF], w = roots[k * (HALF >> pass)];
    float x = b.x * w.x - b.y * w.y, y = b.x * w.y + b.y * w.x;
    float2 sum = {a.x + x, a.y + y}, difference = {a.x - x, a.y - y};
    out[j] = sum;
    out[j + span] = difference;
}

#ifndef HOST
__kernel void fft(__global float2 *out, __global const float2 *in, __global const float2 *roots, int pass)
{
    int first = get_global_id(1) * 2 * HALF;
    butterfly(out + first, in + first, roots, get_global_id(0), pass);
}
#else
static void describe(void)
{
    int rows = pick(2, 512, 16384), n = rows * 2 * HALF;
    float2 *out = buffer(FLOATS, 8L * n, 1e-4), *spare = buffer(SCRATCH, 8L * n, 0);
    float2 *from = (float2 *)random_floats(2 * n, -1, 1), *roots = buffer(INPUT, 8 * HALF, 0);
    for (int k = 0; k < HALF; k++)
        roots[k] = (float2){cos(M_PI * k / HALF), -sin(M_PI * k / HALF)};
    for (int pass = 0; 1 << pass <= HALF; pass++) {
        float2 *to = pass % 2 ? out : spare;
        launch("fft", RANGE(HALF, rows), RANGE(128, 1), "bbbi", to, from, roots, pass);
        PARALLEL for (int first = 0; first < n; first += 2 * HALF)
            for (int i = 0; i < HALF; i++)
                butterfly(to + first, from + first, roots, i, pass);
        from = to;
    }
}
#endif
