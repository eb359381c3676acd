/* Lattice Boltzmann on a torus: nine arrays in and out, small tables in private memory, and solid cells. */
FUNCTION void collide(__global float *out, __global const float *in, __global const int *fluid, int x, int y, int width,
                      int height)
{
    const int dx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    int cells = width * height, cell = y * width + x;
    float f[9], density = 0, u = 0, v = 0;
    for (int i = 0; i < 9; i++) {
        f[i] = in[i * cells + (y - dy[i] + height) % height * width + (x - dx[i] + width) % width];
        density += f[i];
        u += f[i] * dx[i];
        v += f[i] * dy[i];
    }
    u /= density;
    v /= density;
    for (int i = 0; i < 9; i++) {
        float weight = i == 0 ? 4.0f / 9 : i < 5 ? 1.0f / 9 : 1.0f / 36, along = dx[i] * u + dy[i] * v;
        float rest = weight * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
        out[i * cells + cell] = fluid[cell] ? f[i] + 1.2f * (rest - f[i]) : f[opposite[i]];
    }
}

#ifndef HOST
__kernel void lattice(__global float *out, __global const float *in, __global const int *fluid, int width, int height)
{
    collide(out, in, fluid, get_global_id(0), get_global_id(1), width, height);
}
#else
static void describe(void)
{
    int width = pick(64, 768, 3072), height = pick(5, 500, 2000), cells = width * height;
    float *out = buffer(FLOATS, 36L * cells, 1e-5), *in = random_floats(9L * cells, 0.5f, 1);
    int *fluid = random_below(cells, 50);
    launch("lattice", RANGE(width, height), RANGE(64, 1), "bbbii", out, in, fluid, width, height);
    PARALLEL for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            collide(out, in, fluid, x, y, width, height);
}
#endif
