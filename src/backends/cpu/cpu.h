/* The CPU back end's one device, and the functions of its table that have no header of their own. */
#pragma once

#include "device/backend.h"
#include "device/error.h"
#include "device/wait.h"
#include <sched.h>

struct sl_cpu {
    struct sl_backend_device device;
    uint32_t thread_count; /* that work on one command */
    cpu_set_t affinity;    /* of the process when the driver started; empty if unknown */
    size_t page_size;
    bool checks; /* see check.h */
};

extern struct sl_cpu sl_cpu;
extern const struct sl_telemetry sl_cpu_telemetry;

void sl_cpu_describe(struct sl_cpu *cpu);
uint64_t sl_cpu_last_cache_bytes(void);
