/* Device memory, copies, local memory, and an event that orders commands and tells how long the kernel took. */
#include "common.h"

enum { COUNT = 1 << 22, GROUP_SIZE = 256 };

static double kernel_seconds(const struct device *device, ze_event_handle_t event)
{
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_kernel_timestamp_result_t stamps;
    CHECK(zeDeviceGetProperties(device->handle, &properties));
    CHECK(zeEventQueryKernelTimestamp(event, &stamps));
    return 1e-9 * (double)((stamps.global.kernelEnd - stamps.global.kernelStart) * properties.timerResolution);
}

/* `data` holds the values, and after them the total. */
static void record(struct device *device, uint32_t *data, uint32_t *on_device, ze_event_handle_t summed)
{
    uint32_t *total = on_device + COUNT;
    CHECK(zeKernelSetGroupSize(device->kernel, GROUP_SIZE, 1, 1));
    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof total, &total));
    CHECK(zeKernelSetArgumentValue(device->kernel, 1, sizeof on_device, &on_device));
    CHECK(zeKernelSetArgumentValue(device->kernel, 2, GROUP_SIZE * sizeof *total, NULL));

    ze_group_count_t groups = {COUNT / GROUP_SIZE, 1, 1};
    CHECK(zeCommandListAppendMemoryCopy(device->list, on_device, data, (COUNT + 1) * sizeof *data, NULL, 0, NULL));
    CHECK(zeCommandListAppendBarrier(device->list, NULL, 0, NULL));
    CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &groups, summed, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(device->list, data + COUNT, total, sizeof *total, NULL, 1, &summed));
    CHECK(zeCommandListClose(device->list));
}

static bool reduction(struct device *device)
{
    static uint32_t data[COUNT + 1];
    uint32_t expected = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        expected += data[i] = i * i >> 7;
    data[COUNT] = 0;

    void *on_device;
    ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    CHECK(zeMemAllocDevice(device->context, &memory, sizeof data, 0, device->handle, &on_device));
    ze_event_pool_handle_t pool;
    ze_event_pool_desc_t pool_desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                      .count = 1};
    CHECK(zeEventPoolCreate(device->context, &pool_desc, 1, &device->handle, &pool));
    ze_event_handle_t summed;
    CHECK(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &summed));

    record(device, data, on_device, summed);
    submit(device);
    finish(device);
    printf("%.2f billion values/s, ", 1e-9 * COUNT / kernel_seconds(device, summed));

    CHECK(zeEventDestroy(summed));
    CHECK(zeEventPoolDestroy(pool));
    CHECK(zeMemFree(device->context, on_device));
    return data[COUNT] == expected;
}

int main(void)
{
    return run_on_each_device("reduction", reduction);
}
