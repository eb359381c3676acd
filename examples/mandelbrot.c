/* A 2-D range, and a loop that neighbouring work-items leave at different times. */
#include "common.h"

#include <math.h>

enum { SIDE = 1024, GROUP_WIDTH = 32, GROUP_HEIGHT = 8, FLOPS_PER_ITERATION = 10 };

static const float step = 2.5F / SIDE;
static const int limit = 256;

/* Explicit fma rounds alike everywhere, so the counts must match exactly. */
static int count_on_host(int column, int row)
{
    float real = fmaf((float)column, step, -2);
    float imaginary = fmaf((float)row, step, -1.25F);
    float x = 0;
    float y = 0;
    int count = 0;
    for (; count < limit && fmaf(x, x, y * y) <= 4; count++) {
        float next = fmaf(x, x, fmaf(-y, y, real));
        y = fmaf(x + x, y, imaginary);
        x = next;
    }
    return count;
}

static bool mandelbrot(struct device *device)
{
    int *counts = allocate_shared(device, sizeof *counts * SIDE * SIDE);
    CHECK(zeKernelSetGroupSize(device->kernel, GROUP_WIDTH, GROUP_HEIGHT, 1));
    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof counts, &counts));
    CHECK(zeKernelSetArgumentValue(device->kernel, 1, sizeof step, &step));
    CHECK(zeKernelSetArgumentValue(device->kernel, 2, sizeof limit, &limit));
    ze_group_count_t groups = {SIDE / GROUP_WIDTH, SIDE / GROUP_HEIGHT, 1};
    CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &groups, NULL, 0, NULL));
    CHECK(zeCommandListClose(device->list));
    double seconds = best_time(device);

    bool right = true;
    double iterations = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        right &= counts[i] == count_on_host(i % SIDE, i / SIDE);
        iterations += counts[i];
    }
    printf("%.2f ms, %.1f GFLOP/s, ", 1e3 * seconds, 1e-9 * FLOPS_PER_ITERATION * iterations / seconds);
    CHECK(zeMemFree(device->context, counts));
    return right;
}

int main(void)
{
    return run_on_each_device("mandelbrot", mandelbrot);
}
