/* What the examples share. They use only calls of Level Zero 1.0, and any error ends the program. */
#pragma once

#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check_result(call, #call)

enum { MAX_DEVICES = 16 };

/* A device with a context, a queue and a command list of its own. */
struct device {
    char name[ZE_MAX_DEVICE_NAME];
    ze_device_handle_t handle;
    ze_context_handle_t context;
    ze_command_queue_handle_t queue;
    ze_command_list_handle_t list;
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
};

void check_result(ze_result_t result, const char *call);

/* Opens every device of every driver, and builds the kernel `name` from NAME.spv, which lies beside the program. */
uint32_t open_devices(const char *name, struct device devices[MAX_DEVICES]);
/* Likewise for a kernel of MODULE.spv. */
uint32_t open_devices_with(const char *module, const char *kernel, struct device devices[MAX_DEVICES]);
void close_device(struct device *device);
/* Runs `example` on each device in turn, and gives the exit status. */
int run_on_each_device(const char *name, bool (*example)(struct device *device));

/* Memory that both the host and the device can use. */
void *allocate_shared(struct device *device, size_t size);
void submit(struct device *device);
void finish(struct device *device);
/* Submits the closed list a few times, and gives the shortest time in seconds. */
double best_time(struct device *device);
