/* Commits the fault whose number it is given, in its kernel or on the host. */
#include "common.h"

enum { GROUP = 64, GROUPS = 2, BYTES = sizeof(int) * GROUP * GROUPS };
enum { FREED_IN_KERNEL = 5, NULL_IN_KERNEL = 6, HOST_READS_DEVICE = 9, HOST_READS_FREED = 10, COPY_FROM_FREED = 11 };

static int fault;

static void *allocate_device(struct device *device)
{
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory;
    CHECK(zeMemAllocDevice(device->context, &desc, BYTES, 0, device->handle, &memory));
    return memory;
}

static bool commit_fault(struct device *device)
{
    int *data = allocate_device(device);
    int *freed = allocate_device(device);
    int *results = allocate_shared(device, BYTES);
    CHECK(zeMemFree(device->context, freed));
    int *other = fault == NULL_IN_KERNEL ? NULL : fault == FREED_IN_KERNEL ? freed : data;

    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof data, (void *)&data));
    CHECK(zeKernelSetArgumentValue(device->kernel, 1, GROUP * sizeof(int), NULL));
    CHECK(zeKernelSetArgumentValue(device->kernel, 2, sizeof other, (void *)&other));
    CHECK(zeKernelSetArgumentValue(device->kernel, 3, sizeof fault, &fault));
    CHECK(zeKernelSetGroupSize(device->kernel, GROUP, 1, 1));
    CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &(ze_group_count_t){GROUPS, 1, 1}, NULL, 0,
                                          NULL));
    CHECK(zeCommandListAppendBarrier(device->list, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(device->list, results, fault == COPY_FROM_FREED ? freed : data, BYTES, NULL, 0,
                                        NULL));
    CHECK(zeCommandListClose(device->list));
    submit(device);
    finish(device);

    const volatile int *seen = fault == HOST_READS_DEVICE ? data : fault == HOST_READS_FREED ? freed : results;
    printf("%d\n", seen[3]);
    CHECK(zeMemFree(device->context, data));
    CHECK(zeMemFree(device->context, results));
    return true;
}

int main(int argc, char **argv)
{
    fault = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    return run_on_each_device("faults", commit_fault);
}
