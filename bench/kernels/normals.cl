/* Cross products over arrays of three-float structures. */
typedef struct {
    float x, y, z;
} Vector;

FUNCTION Vector normal(Vector a, Vector b)
{
    Vector n = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    float scale = 1 / (float)sqrt(n.x * n.x + n.y * n.y + n.z * n.z + 0.01f);
    Vector unit = {n.x * scale, n.y * scale, n.z * scale};
    return unit;
}

#ifndef HOST
__kernel void normals(__global Vector *out, __global const Vector *a, __global const Vector *b)
{
    size_t i = get_global_id(0);
    out[i] = normal(a[i], b[i]);
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 20, 1 << 24);
    Vector *out = buffer(FLOATS, 12L * n, 1e-5);
    Vector *a = (Vector *)random_floats(3 * n, -1, 1), *b = (Vector *)random_floats(3 * n, -1, 1);
    launch("normals", RANGE(n), RANGE(256), "bbb", out, a, b);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = normal(a[i], b[i]);
}
#endif
