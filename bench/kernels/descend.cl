/* A range query in a tree, with a private stack: neighbours take different paths, of very different lengths. */
FUNCTION int leaves_near(__global const float *splits, __global const float *point, int leaves)
{
    int stack[24], depth = 0, found = 0;
    stack[depth++] = 1;
    while (depth) {
        int node = stack[--depth];
        if (node >= leaves) {
            found++;
            continue;
        }
        float distance = point[node & 1] - splits[node];
        if (distance < 0.125f)
            stack[depth++] = 2 * node;
        if (distance > -0.125f)
            stack[depth++] = 2 * node + 1;
    }
    return found;
}

#ifndef HOST
__kernel void descend(__global int *out, __global const float *splits, __global const float *points, int leaves)
{
    int i = get_global_id(0);
    out[i] = leaves_near(splits, points + 2 * i, leaves);
}
#else
static void describe(void)
{
    int n = pick(128, 1 << 15, 1 << 21), leaves = 4096, *out = buffer(EXACT, 4L * n, 0);
    float *splits = random_floats(leaves, -1, 1), *points = random_floats(2 * n, -1, 1);
    launch("descend", RANGE(n), RANGE(64), "bbbi", out, splits, points, leaves);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = leaves_near(splits, points + 2 * i, leaves);
}
#endif
