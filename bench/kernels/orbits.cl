/* Double precision: steps along an orbit, with a square root and a division in each, then exp and log. */
FUNCTION double orbit(double x, int steps)
{
    double y = 0, vx = 0, vy = 1;
    for (int step = 0; step < steps; step++) {
        double square = x * x + y * y, pull = 0.01 / (square * sqrt(square));
        vx -= x * pull;
        vy -= y * pull;
        x += 0.01 * vx;
        y += 0.01 * vy;
    }
    return exp(-x) + log(2 + y);
}

#ifndef HOST
__kernel void orbits(__global double *out, __global const float *start, int steps)
{
    size_t i = get_global_id(0);
    out[i] = orbit(start[i], steps);
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 18, 1 << 23), steps = 24;
    double *out = buffer(DOUBLES, 8L * n, 1e-12);
    float *start = random_floats(n, 1, 2);
    launch("orbits", RANGE(n), RANGE(128), "bbi", out, start, steps);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = orbit(start[i], steps);
}
#endif
