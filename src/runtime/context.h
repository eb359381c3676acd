#pragma once

#include "runtime/driver.h"

struct sl_context {
    ze_handle_t base;
    struct sl_device *devices[SL_MAX_ALL_DEVICES]; /* with their sub-devices */
    uint32_t device_count;
    /* Both under sl_allocations_lock. */
    struct sl_allocation *allocations;
    struct sl_deferred_free *_Atomic deferred_frees;

    struct sl_lock virtual_lock; /* over these three, and over sharing an allocation */
    struct sl_reservation *reservations;
    struct sl_physical *physicals;
    struct sl_atomic_range *atomic_ranges;
};
SL_DEFINE_HANDLE(context, ze_context_handle_t)

/* Refuses a device of another driver, or one that the context leaves out. */
ze_result_t sl_context_check_device(const struct sl_context *context, const struct sl_device *device);
