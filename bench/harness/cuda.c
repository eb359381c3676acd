/* The CUDA driver API: modules from PTX, one stream, and a graph for replay. */
#include "backend.h"
#include <cuda.h>
#include <string.h>

#define OK(call)                          \
    do {                                  \
        CUresult status = (call);         \
        if (status)                       \
            die("%s: %d", #call, status); \
    } while (0)

static CUstream stream;
static CUgraphExec recorded;

const char *device_open(const char *wanted)
{
    static char name[256];
    int count;
    OK(cuInit(0));
    OK(cuDeviceGetCount(&count));
    for (int i = 0; i < count; i++) {
        CUdevice device;
        CUcontext context;
        OK(cuDeviceGet(&device, i));
        OK(cuDeviceGetName(name, sizeof name, device));
        if (!strstr(name, wanted))
            continue;
        OK(cuDevicePrimaryCtxRetain(&context, device));
        OK(cuCtxSetCurrent(context));
        OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        return name;
    }
    die("no CUDA device matches '%s'", wanted);
}

void *device_alloc(size_t size)
{
    CUdeviceptr memory;
    OK(cuMemAlloc(&memory, size));
    return (void *)memory;
}

void *host_alloc(size_t size)
{
    void *memory;
    OK(cuMemAllocHost(&memory, size));
    return memory;
}

void device_free(void *memory)
{
    OK(cuMemFree((CUdeviceptr)memory));
}

void device_wait(void)
{
    OK(cuStreamSynchronize(stream));
}

void device_write(void *to, const void *from, size_t size)
{
    OK(cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, stream));
    device_wait();
}

void device_read(void *to, const void *from, size_t size)
{
    OK(cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, stream));
    device_wait();
}

void device_copy(void *to, const void *from, size_t size)
{
    OK(cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream));
    device_wait();
}

void *module_build(const void *code, size_t size)
{
    CUmodule module;
    char *text = strndup(code, size);
    OK(cuModuleLoadData(&module, text));
    free(text);
    return module;
}

void *kernel_create(void *module, const char *name)
{
    CUfunction kernel;
    OK(cuModuleGetFunction(&kernel, module, name));
    return kernel;
}

void kernel_launch(void *kernel, const struct launch *launch)
{
    void *args[MAX_ARGUMENTS];
    for (uint32_t i = 0; i < launch->argument_count; i++)
        args[i] = (void *)&launch->arguments[i].value;
    OK(cuLaunchKernel(kernel, launch->groups[0], launch->groups[1], launch->groups[2], launch->group_size[0],
                      launch->group_size[1], launch->group_size[2], 0, stream, args, NULL));
}

void list_record(void *kernel, const struct launch *launch, int count)
{
    CUgraph graph;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    while (count--)
        kernel_launch(kernel, launch);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&recorded, graph, 0));
}

void list_replay(void)
{
    OK(cuGraphLaunch(recorded, stream));
    device_wait();
}
