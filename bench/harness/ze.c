/* Level Zero: device memory, an in-order immediate list, and a regular list on a queue for replay. With
 * BENCH_REGULAR_LISTS set, launches go as in DPC++: into a regular list that is closed, executed and reset. */
#include "backend.h"
#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <string.h>

#define OK(call)                            \
    do {                                    \
        ze_result_t status = (call);        \
        if (status)                         \
            die("%s: 0x%x", #call, status); \
    } while (0)

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t immediate, recorded, regular;
static bool regular_has_work;
static ze_command_queue_handle_t queue;
static ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                             .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                             .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};

static ze_command_list_handle_t new_regular_list(void)
{
    ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                   .flags = ZE_COMMAND_LIST_FLAG_IN_ORDER};
    ze_command_list_handle_t list;
    queue_desc.flags = 0;
    if (!queue)
        OK(zeCommandQueueCreate(context, device, &queue_desc, &queue));
    OK(zeCommandListCreate(context, device, &desc, &list));
    return list;
}

static void execute_and_wait(ze_command_list_handle_t list)
{
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
}

const char *device_open(const char *wanted)
{
    static ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_driver_handle_t drivers[16];
    uint32_t driver_count = 16;
    OK(zeInit(0));
    OK(zeDriverGet(&driver_count, drivers));
    for (uint32_t i = 0; i < driver_count; i++) {
        ze_device_handle_t devices[16];
        uint32_t count = 16;
        OK(zeDeviceGet(drivers[i], &count, devices));
        for (uint32_t j = 0; j < count; j++) {
            OK(zeDeviceGetProperties(device = devices[j], &properties));
            if (!strstr(properties.name, wanted))
                continue;
            OK(zeContextCreate(drivers[i], &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
            OK(zeCommandListCreateImmediate(context, device, &queue_desc, &immediate));
            regular = getenv("BENCH_REGULAR_LISTS") ? new_regular_list() : NULL;
            return properties.name;
        }
    }
    die("no Level Zero device matches '%s'", wanted);
}

void *device_alloc(size_t size)
{
    void *memory;
    ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    OK(zeMemAllocDevice(context, &desc, size, 0, device, &memory));
    return memory;
}

void *host_alloc(size_t size)
{
    void *memory;
    ze_host_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    OK(zeMemAllocHost(context, &desc, size, 0, &memory));
    return memory;
}

void device_free(void *memory)
{
    OK(zeMemFree(context, memory));
}

void device_wait(void)
{
    if (!regular_has_work) {
        OK(zeCommandListHostSynchronize(immediate, UINT64_MAX));
        return;
    }
    OK(zeCommandListClose(regular));
    execute_and_wait(regular);
    OK(zeCommandListReset(regular));
    regular_has_work = false;
}

void device_write(void *to, const void *from, size_t size)
{
    OK(zeCommandListAppendMemoryCopy(immediate, to, from, size, NULL, 0, NULL));
    device_wait();
}

void device_read(void *to, const void *from, size_t size)
{
    device_write(to, from, size);
}

void device_copy(void *to, const void *from, size_t size)
{
    device_write(to, from, size);
}

void *module_build(const void *code, size_t size)
{
    ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                             .format = ZE_MODULE_FORMAT_IL_SPIRV,
                             .inputSize = size,
                             .pInputModule = code,
                             .pBuildFlags = ""};
    ze_module_handle_t module;
    ze_module_build_log_handle_t log = NULL;
    ze_result_t result = zeModuleCreate(context, device, &desc, &module, &log);
    if (result) {
        static char text[1 << 16];
        if (log)
            zeModuleBuildLogGetString(log, &(size_t){sizeof text - 1}, text);
        die("zeModuleCreate: 0x%x\n%s", result, text);
    }
    return module;
}

void *kernel_create(void *module, const char *name)
{
    ze_kernel_handle_t kernel;
    ze_kernel_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    OK(zeKernelCreate(module, &desc, &kernel));
    return kernel;
}

static void append(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const struct launch *launch)
{
    ze_group_count_t groups = {launch->groups[0], launch->groups[1], launch->groups[2]};
    OK(zeKernelSetGroupSize(kernel, launch->group_size[0], launch->group_size[1], launch->group_size[2]));
    for (uint32_t i = 0; i < launch->argument_count; i++)
        OK(zeKernelSetArgumentValue(kernel, i, launch->arguments[i].size, &launch->arguments[i].value));
    OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
}

void kernel_launch(void *kernel, const struct launch *launch)
{
    append(regular ? regular : immediate, kernel, launch);
    regular_has_work = regular;
}

void list_record(void *kernel, const struct launch *launch, int count)
{
    recorded = new_regular_list();
    while (count--)
        append(recorded, kernel, launch);
    OK(zeCommandListClose(recorded));
}

void list_replay(void)
{
    execute_and_wait(recorded);
}
