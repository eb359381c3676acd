#include "device.h"

#include <level_zero/ze_api.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define assert_success(call) assert_int_equal(call, ZE_RESULT_SUCCESS)

enum { MAX_DEVICES = 16 };

static struct device {
    ze_device_properties_t properties;
    ze_context_handle_t context;
    ze_command_list_handle_t list;
    ze_module_handle_t module;
} devices[MAX_DEVICES];
static unsigned count;

static struct buffer read_module(const char *name)
{
    char program[PATH_MAX] = "", path[2 * PATH_MAX];
    assert_true(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    snprintf(path, sizeof path, "%s/../math/%s.spv", dirname(program), name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fseek(file, 0, SEEK_END);
    struct buffer module = {.size = (size_t)ftell(file)};
    module.data = malloc(module.size);
    fseek(file, 0, SEEK_SET);
    assert_int_equal(fread(module.data, 1, module.size, file), module.size);
    fclose(file);
    return module;
}

static void open_device(struct device *device, ze_driver_handle_t driver, ze_device_handle_t handle,
                        struct buffer spirv)
{
    device->properties.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
    assert_success(zeDeviceGetProperties(handle, &device->properties));
    ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    assert_success(zeContextCreate(driver, &context, &device->context));
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    assert_success(zeCommandListCreateImmediate(device->context, handle, &queue, &device->list));
    ze_module_desc_t module = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                               .format = ZE_MODULE_FORMAT_IL_SPIRV,
                               .inputSize = spirv.size,
                               .pInputModule = spirv.data,
                               .pBuildFlags = getenv("SEALEVEL_MATH_BUILD_FLAGS")};
    assert_success(zeModuleCreate(device->context, handle, &module, &device->module, NULL));
}

bool open_devices(const char *module_name)
{
    ze_driver_handle_t drivers[MAX_DEVICES];
    uint32_t driver_count = MAX_DEVICES;
    if (zeInit(0) != ZE_RESULT_SUCCESS || zeDriverGet(&driver_count, drivers) != ZE_RESULT_SUCCESS)
        return false;
    struct buffer spirv = read_module(module_name);
    for (uint32_t i = 0; i < driver_count && count < MAX_DEVICES; i++) {
        ze_device_handle_t handles[MAX_DEVICES];
        uint32_t found = MAX_DEVICES - count;
        assert_success(zeDeviceGet(drivers[i], &found, handles));
        for (uint32_t k = 0; k < found; k++)
            open_device(&devices[count++], drivers[i], handles[k], spirv);
    }
    free(spirv.data);
    return count > 0;
}

int close_devices(void **state)
{
    (void)state;
    while (count > 0) {
        struct device *device = &devices[--count];
        assert_success(zeModuleDestroy(device->module));
        assert_success(zeCommandListDestroy(device->list));
        assert_success(zeContextDestroy(device->context));
    }
    return 0;
}

unsigned device_count(void)
{
    return count;
}

const char *device_name(unsigned device)
{
    return devices[device].properties.name;
}

bool is_cpu(unsigned device)
{
    return devices[device].properties.type == ZE_DEVICE_TYPE_CPU;
}

static void *pass_copy(const struct device *device, ze_kernel_handle_t kernel, uint32_t index, struct buffer buffer)
{
    ze_host_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory = NULL;
    assert_success(zeMemAllocHost(device->context, &desc, buffer.size, 128, &memory));
    memcpy(memory, buffer.data, buffer.size);
    assert_success(zeKernelSetArgumentValue(kernel, index, sizeof memory, &memory));
    return memory;
}

void run_kernel(unsigned index, const char *name, size_t items, struct buffer in, struct buffer out)
{
    const struct device *device = &devices[index];
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_kernel_handle_t kernel;
    assert_success(zeKernelCreate(device->module, &desc, &kernel));
    assert_success(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
    /* An earlier device's results must not pass for this one's. */
    memset(out.data, 0x5a, out.size);
    void *operands = pass_copy(device, kernel, 0, in), *results = pass_copy(device, kernel, 1, out);

    ze_group_count_t groups = {(uint32_t)(items / GROUP_SIZE), 1, 1};
    assert_success(zeCommandListAppendLaunchKernel(device->list, kernel, &groups, NULL, 0, NULL));
    memcpy(out.data, results, out.size);

    assert_success(zeMemFree(device->context, operands));
    assert_success(zeMemFree(device->context, results));
    assert_success(zeKernelDestroy(kernel));
}
