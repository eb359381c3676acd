/* One step of heat diffusion. Each rank's part has a row of its neighbour above it and below it. */
kernel void halo(global float *next, global const float *last, int width)
{
    int x = get_global_id(0), i = (get_global_id(1) + 1) * width + x;
    if (x > 0 && x < width - 1)
        next[i] = 0.25f * (last[i - width] + last[i + width] + last[i - 1] + last[i + 1]);
}
