/* The tables of device/optional.h. */
#pragma once

#include "backends/cuda/device.h"

extern const struct sl_telemetry sl_cuda_telemetry;
extern const struct sl_virtual_memory sl_cuda_virtual_memory;
extern const struct sl_sharing sl_cuda_sharing;
extern const struct sl_pinning sl_cuda_pinning;

/* sharing.c: sl_backend.free, for memory that was allocated, shared or opened. */
void sl_cuda_free_any(const struct sl_memory *memory);
