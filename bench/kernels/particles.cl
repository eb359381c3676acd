/* Steps of damped springs, in float4 arithmetic. */
#define STEPS 8
#ifndef HOST
__kernel void particles(__global float4 *out, __global const float4 *positions, __global const float4 *velocities,
                        float dt)
{
    size_t i = get_global_id(0);
    float4 p = positions[i], v = velocities[i];
    for (int step = 0; step < STEPS; step++) {
        v = v * 0.99f + p * (-dt * dot(p, p));
        p = p + v * dt;
    }
    out[i] = p;
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 20, 1 << 24);
    float *out = buffer(FLOATS, 16L * n, 1e-5), dt = 0.05f;
    float *positions = random_floats(4 * n, -1, 1), *velocities = random_floats(4 * n, -1, 1);
    launch("particles", RANGE(n), RANGE(128), "bbbf", out, positions, velocities, dt);
    PARALLEL for (int i = 0; i < n; i++) {
        double p[4], v[4];
        for (int k = 0; k < 4; k++)
            p[k] = positions[4 * i + k], v[k] = velocities[4 * i + k];
        for (int step = 0; step < STEPS; step++) {
            double pull = -dt * (p[0] * p[0] + p[1] * p[1] + p[2] * p[2] + p[3] * p[3]);
            for (int k = 0; k < 4; k++) {
                v[k] = v[k] * 0.99 + p[k] * pull;
                p[k] += v[k] * dt;
            }
        }
        for (int k = 0; k < 4; k++)
            out[4 * i + k] = p[k];
    }
}
#endif
