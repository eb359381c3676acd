/* Commits the fault that it is named. A CPU forgives them all, unless the program runs as `sealevel check -- faults
 * NAME`.
 */
#include "common.h"

#include <string.h>

enum { GROUP = 64, GROUPS = 2, BYTES = sizeof(int) * GROUP * GROUPS };

static void commit_fault(struct device *device, const char *fault)
{
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    int *data;
    CHECK(zeMemAllocDevice(device->context, &desc, BYTES, 0, device->handle, (void **)&data));
    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof data, (void *)&data));
    CHECK(zeKernelSetGroupSize(device->kernel, GROUP, 1, 1));
    CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &(ze_group_count_t){GROUPS, 1, 1}, NULL, 0,
                                          NULL));
    CHECK(zeCommandListClose(device->list));

    bool frees_early = strcmp(fault, "use_after_free") == 0;
    if (frees_early)
        CHECK(zeMemFree(device->context, data));
    submit(device);
    finish(device);
    if (strcmp(fault, "host_access") == 0)
        printf("data[3] is %d\n", data[3]);
    if (!frees_early)
        CHECK(zeMemFree(device->context, data));
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: faults none|global_overrun|local_overrun|private_overrun|use_after_free|divergent_barrier|race|"
              "host_access\n",
              stderr);
        return 2;
    }
    struct device devices[MAX_DEVICES];
    uint32_t count = open_devices_with("faults", argv[1], devices);
    commit_fault(&devices[count - 1], argv[1]); /* the CPU comes last */
    for (uint32_t i = 0; i < count; i++)
        close_device(&devices[i]);
    printf("%s has run\n", argv[1]);
}
