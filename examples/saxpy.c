/* Shared memory, kernel arguments, and a list that is recorded once and run many times. */
#include "common.h"

enum { COUNT = 1 << 23 };

static bool saxpy(struct device *device)
{
    float *out = allocate_shared(device, COUNT * sizeof *out);
    float *x = allocate_shared(device, COUNT * sizeof *x);
    float *y = allocate_shared(device, COUNT * sizeof *y);
    float a = 3;
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)(i % 1000);
        y[i] = (float)i;
    }

    uint32_t size[3];
    CHECK(zeKernelSuggestGroupSize(device->kernel, COUNT, 1, 1, &size[0], &size[1], &size[2]));
    CHECK(zeKernelSetGroupSize(device->kernel, size[0], size[1], size[2]));
    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof out, &out));
    CHECK(zeKernelSetArgumentValue(device->kernel, 1, sizeof x, &x));
    CHECK(zeKernelSetArgumentValue(device->kernel, 2, sizeof y, &y));
    CHECK(zeKernelSetArgumentValue(device->kernel, 3, sizeof a, &a));
    ze_group_count_t groups = {COUNT / size[0], 1, 1};
    CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &groups, NULL, 0, NULL));
    CHECK(zeCommandListClose(device->list));
    printf("%.1f GB/s, ", 3e-9 * COUNT * sizeof(float) / best_time(device));

    bool right = true;
    for (int i = 0; i < COUNT; i++)
        right &= out[i] == a * x[i] + y[i];
    CHECK(zeMemFree(device->context, out));
    CHECK(zeMemFree(device->context, x));
    CHECK(zeMemFree(device->context, y));
    return right;
}

int main(void)
{
    return run_on_each_device("saxpy", saxpy);
}
