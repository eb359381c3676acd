/* The assignment step of k-means: two uniform loops, and a running minimum. Whole coordinates keep it exact. */
FUNCTION int nearest(__global const float *points, __global const float *centres, int i, int n, int count, int features)
{
    int best = 0;
    float least = 1e30f;
    for (int centre = 0; centre < count; centre++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float d = points[f * n + i] - centres[centre * features + f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = centre;
        }
    }
    return best;
}

#ifndef HOST
__kernel void kmeans(__global int *labels, __global const float *points, __global const float *centres, int n,
                     int count, int features)
{
    int i = get_global_id(0);
    if (i < n)
        labels[i] = nearest(points, centres, i, n, count, features);
}
#else
static float *whole_numbers(size_t count)
{
    float *data = buffer(INPUT, 4 * count, 0);
    for (size_t i = 0; i < count; i++)
        data[i] = random_bits() >> 24;
    return data;
}

static void describe(void)
{
    int n = pick(300, 300000, 5000000), count = 24, features = 12, *labels = buffer(EXACT, 4L * n, 0);
    float *points = whole_numbers(n * features), *centres = whole_numbers(count * features);
    launch("kmeans", RANGE(n), RANGE(256), "bbbiii", labels, points, centres, n, count, features);
    flops = 3.0 * n * count * features;
    PARALLEL for (int i = 0; i < n; i++)
        labels[i] = nearest(points, centres, i, n, count, features);
}
#endif
