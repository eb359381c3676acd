/* A GPU's sensors, from NVML, which comes with NVIDIA's driver and is opened on first use. */
#include "backends/cuda/optional.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { NVML_SUCCESS = 0, NVML_CLOCK_SM = 1, NVML_CLOCK_MEM = 2, NVML_TEMPERATURE_GPU = 0, NVML_THRESHOLD_SLOWDOWN = 1 };
enum { NVML_POWER_STATES = 16, MOST_PROCESSES = 1024 };

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_utilization {
    unsigned gpu, memory; /* per cent */
};

struct nvml_process {
    unsigned id;
    unsigned long long memory_bytes; /* all ones if it is not known */
    unsigned instances[2];
};

static void *library;

static void open_library(void)
{
    void *opened = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*init)(void) = opened ? dlsym(opened, "nvmlInit_v2") : NULL;
    if (init && init() == NVML_SUCCESS)
        library = opened;
}

/* True if NVML has the function, and it succeeds. `parameters` are its types. */
#define NVML(name, parameters, ...)                                                                \
    __extension__({                                                                                \
        int(*function) parameters = dlsym(library, name); /* NOLINT(bugprone-macro-parentheses) */ \
        function &&function(__VA_ARGS__) == NVML_SUCCESS;                                          \
    })

/* NULL without NVML. */
static void *find_gpu(const struct sl_backend_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    const struct sl_pci_address *pci = &device->capabilities.pci;
    char address[32];
    snprintf(address, sizeof address, "%08x:%02x:%02x.0", pci->domain, pci->bus, pci->device);
    void *gpu = NULL;
    return library && NVML("nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **), address, &gpu) ? gpu : NULL;
}

static bool read_number(void *gpu, const char *name, unsigned which, uint64_t scale, uint64_t *value)
{
    unsigned number = 0;
    bool found = NVML(name, (void *, unsigned, unsigned *), gpu, which, &number);
    *value = number * scale;
    return found;
}

static bool read_lowest_clock(void *gpu, unsigned clock, uint64_t *value)
{
    *value = UINT64_MAX;
    for (unsigned state = 0, least = 0, most = 0; state < NVML_POWER_STATES; state++)
        if (NVML("nvmlDeviceGetMinMaxClockOfPState", (void *, unsigned, unsigned, unsigned *, unsigned *), gpu, clock,
                 state, &least, &most) &&
            least)
            *value = SL_MIN(*value, least);
    return *value != UINT64_MAX;
}

/* NVML gives only the share of the last moment, which stands for all the time since the last reading. */
static bool read_busy_time(struct sl_cuda_activity *activity, void *gpu, uint64_t *value)
{
    struct nvml_utilization share;
    if (!NVML("nvmlDeviceGetUtilizationRates", (void *, struct nvml_utilization *), gpu, &share))
        return false;
    sl_lock(&activity->lock);
    uint64_t now = sl_clock_now();
    if (activity->read_at)
        activity->busy_nanoseconds += (now - activity->read_at) / 100 * share.gpu;
    activity->read_at = now;
    *value = activity->busy_nanoseconds / 1000;
    sl_unlock(&activity->lock);
    return true;
}

static bool read_free_memory(void *gpu, uint64_t *value)
{
    struct nvml_memory memory = {0};
    bool found = NVML("nvmlDeviceGetMemoryInfo", (void *, struct nvml_memory *), gpu, &memory);
    *value = memory.free;
    return found;
}

static bool read_energy(void *gpu, uint64_t *value)
{
    unsigned long long millijoules = 0;
    bool found = NVML("nvmlDeviceGetTotalEnergyConsumption", (void *, unsigned long long *), gpu, &millijoules);
    *value = millijoules * 1000;
    return found;
}

static bool read_power_limit(void *gpu, uint64_t *value)
{
    unsigned milliwatts = 0;
    bool found = NVML("nvmlDeviceGetEnforcedPowerLimit", (void *, unsigned *), gpu, &milliwatts);
    *value = milliwatts;
    return found;
}

static bool read_sensor(struct sl_backend_device *device, enum sl_sensor sensor, uint64_t *value)
{
    void *gpu = find_gpu(device);
    if (!gpu)
        return false;
    switch (sensor) {
    case SL_SENSOR_FREE_MEMORY: return read_free_memory(gpu, value);
    case SL_SENSOR_BUSY_TIME: return read_busy_time(&sl_cuda_device_of(device)->activity, gpu, value);
    case SL_SENSOR_CLOCK: return read_number(gpu, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM, 1, value);
    case SL_SENSOR_LOWEST_CLOCK: return read_lowest_clock(gpu, NVML_CLOCK_SM, value);
    case SL_SENSOR_HIGHEST_CLOCK: return read_number(gpu, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM, 1, value);
    case SL_SENSOR_MEMORY_CLOCK: return read_number(gpu, "nvmlDeviceGetClockInfo", NVML_CLOCK_MEM, 1, value);
    case SL_SENSOR_LOWEST_MEMORY_CLOCK: return read_lowest_clock(gpu, NVML_CLOCK_MEM, value);
    case SL_SENSOR_HIGHEST_MEMORY_CLOCK: return read_number(gpu, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_MEM, 1, value);
    case SL_SENSOR_ENERGY: return read_energy(gpu, value);
    case SL_SENSOR_POWER_LIMIT: return read_power_limit(gpu, value);
    case SL_SENSOR_TEMPERATURE: return read_number(gpu, "nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU, 1000, value);
    case SL_SENSOR_HIGHEST_TEMPERATURE:
        return read_number(gpu, "nvmlDeviceGetTemperatureThreshold", NVML_THRESHOLD_SLOWDOWN, 1000, value);
    }
    return false;
}

static ze_result_t list_processes(struct sl_backend_device *device, struct sl_process *processes, uint32_t room,
                                  uint32_t *count)
{
    struct nvml_process *found = calloc(MOST_PROCESSES, sizeof *found);
    if (!found)
        return sl_out_of_memory("a list of processes");
    void *gpu = find_gpu(device);
    *count = MOST_PROCESSES;
    bool listed = gpu && NVML("nvmlDeviceGetComputeRunningProcesses_v3", (void *, unsigned *, struct nvml_process *),
                              gpu, count, found);
    *count = listed ? *count : 0;
    for (uint32_t i = 0; i < SL_MIN(*count, room); i++)
        processes[i] =
            (struct sl_process){found[i].id, found[i].memory_bytes == UINT64_MAX ? 0 : found[i].memory_bytes};
    free(found);
    return listed ? ZE_RESULT_SUCCESS
                  : sl_error(ZE_RESULT_ERROR_NOT_AVAILABLE, "NVML does not list the GPU's processes");
}

const struct sl_telemetry sl_cuda_telemetry = {.read = read_sensor, .list_processes = list_processes};
