/* Puts a device's timestamps on the trace's timeline. */
#pragma once

#include "base/macros.h"
#include <ze_api.h>

struct sl_device_clock {
    ze_device_handle_t device;
    char name[ZE_MAX_DEVICE_NAME];
    double nanoseconds_per_tick;
    unsigned unused_bits; /* at the top of a timestamp */
    uint64_t ticks;       /* these two were read together */
    uint64_t nanoseconds;
};

/* False if the device has no timestamps to offer. */
bool sl_device_clock_init(struct sl_device_clock *clock, ze_device_handle_t device);
/* For a timestamp that is not long past. */
uint64_t sl_device_clock_convert(struct sl_device_clock *clock, uint64_t ticks);
