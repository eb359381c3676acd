#include "common.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_PATH = 4096, LARGEST_MODULE = 1 << 20, TIMED_RUNS = 10 };

void check_result(ze_result_t result, const char *call)
{
    if (result != ZE_RESULT_SUCCESS) {
        fprintf(stderr, "%s failed with 0x%x\n", call, result);
        exit(EXIT_FAILURE);
    }
}

static size_t read_module(const char *name, uint8_t spirv[LARGEST_MODULE])
{
    char path[LONGEST_PATH] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        strcpy(path, "./");
    char *file_name = strrchr(path, '/') + 1;
    snprintf(file_name, sizeof path - (size_t)(file_name - path), "%s.spv", name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    size_t size = fread(spirv, 1, LARGEST_MODULE, file);
    fclose(file);
    return size;
}

static void build_kernel(struct device *device, const char *file, const char *name)
{
    static uint8_t spirv[LARGEST_MODULE];
    ze_module_desc_t module = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                               .format = ZE_MODULE_FORMAT_IL_SPIRV,
                               .inputSize = read_module(file, spirv),
                               .pInputModule = spirv};
    ze_module_build_log_handle_t log = NULL;
    ze_result_t result = zeModuleCreate(device->context, device->handle, &module, &device->module, &log);
    if (result != ZE_RESULT_SUCCESS && log) {
        char text[4096] = "";
        zeModuleBuildLogGetString(log, &(size_t){sizeof text - 1}, text);
        fprintf(stderr, "%s\n", text);
    }
    check_result(result, "zeModuleCreate");
    CHECK(zeModuleBuildLogDestroy(log));

    ze_kernel_desc_t kernel = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    CHECK(zeKernelCreate(device->module, &kernel, &device->kernel));
}

static void open_device(struct device *device, ze_driver_handle_t driver, ze_device_handle_t handle)
{
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(handle, &properties));
    memcpy(device->name, properties.name, sizeof device->name);
    device->handle = handle;

    ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ze_command_list_desc_t list = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    CHECK(zeContextCreate(driver, &context, &device->context));
    CHECK(zeCommandQueueCreate(device->context, handle, &queue, &device->queue));
    CHECK(zeCommandListCreate(device->context, handle, &list, &device->list));
}

uint32_t open_devices_with(const char *module, const char *kernel, struct device devices[MAX_DEVICES])
{
    ze_driver_handle_t drivers[MAX_DEVICES];
    uint32_t driver_count = MAX_DEVICES;
    CHECK(zeInit(0));
    CHECK(zeDriverGet(&driver_count, drivers));
    uint32_t total = 0;
    for (uint32_t i = 0; i < driver_count && total < MAX_DEVICES; i++) {
        ze_device_handle_t handles[MAX_DEVICES];
        uint32_t count = MAX_DEVICES - total;
        CHECK(zeDeviceGet(drivers[i], &count, handles));
        for (uint32_t j = 0; j < count; j++, total++) {
            open_device(&devices[total], drivers[i], handles[j]);
            build_kernel(&devices[total], module, kernel);
        }
    }
    if (total == 0) {
        fputs("there is no device\n", stderr);
        exit(EXIT_FAILURE);
    }
    return total;
}

uint32_t open_devices(const char *name, struct device devices[MAX_DEVICES])
{
    return open_devices_with(name, name, devices);
}

void close_device(struct device *device)
{
    CHECK(zeCommandListDestroy(device->list));
    CHECK(zeCommandQueueDestroy(device->queue));
    CHECK(zeKernelDestroy(device->kernel));
    CHECK(zeModuleDestroy(device->module));
    CHECK(zeContextDestroy(device->context));
}

int run_on_each_device(const char *name, bool (*example)(struct device *device))
{
    struct device devices[MAX_DEVICES];
    uint32_t count = open_devices(name, devices);
    int status = EXIT_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        printf("%s on %s: ", name, devices[i].name);
        bool right = example(&devices[i]);
        puts(right ? "result correct" : "RESULT WRONG");
        status |= !right;
        close_device(&devices[i]);
    }
    return status;
}

void *allocate_shared(struct device *device, size_t size)
{
    ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory;
    CHECK(zeMemAllocShared(device->context, &on_device, &on_host, size, 0, device->handle, &memory));
    return memory;
}

void submit(struct device *device)
{
    CHECK(zeCommandQueueExecuteCommandLists(device->queue, 1, &device->list, NULL));
}

void finish(struct device *device)
{
    CHECK(zeCommandQueueSynchronize(device->queue, UINT64_MAX));
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double best_time(struct device *device)
{
    double best = 0;
    for (int run = 0; run < TIMED_RUNS; run++) {
        double start = now();
        submit(device);
        finish(device);
        double seconds = now() - start;
        if (run == 0 || seconds < best)
            best = seconds;
    }
    return best;
}
