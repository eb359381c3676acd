/* Starting the driver, and keeping it sound across fork. */
#include "runtime/driver.h"

#include "base/log.h"
#include "base/settings.h"
#include "runtime/allocation.h"
#include "runtime/timeline.h"
#include "runtime/times.h"
#include "runtime/watcher.h"
#include <loader/sealevel_loader.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sl_driver sl_driver;

static ze_result_t start_result = ZE_RESULT_ERROR_UNINITIALIZED;
static char start_failure[512];

static void fail_to_start(const char *reason)
{
    start_result = ZE_RESULT_ERROR_UNINITIALIZED;
    snprintf(start_failure, sizeof start_failure, "%s", reason);
}

static void before_fork(void)
{
    sl_lock(&sl_allocations_lock);
    sl_lock(&sl_times_lock);
}

static void after_fork(void)
{
    sl_unlock(&sl_times_lock);
    sl_unlock(&sl_allocations_lock);
}

static void after_fork_in_child(void)
{
    after_fork();
    sl_watcher_resume_after_fork();
    for (uint32_t i = 0; i < sl_driver.device_count; i++)
        sl_timelines_resume_after_fork(&sl_driver.devices[i]);
    if (!sl_backend.resume_after_fork || !sl_backend.resume_after_fork())
        fail_to_start("the devices cannot be used in a forked child");
}

/* A device has no sub-devices, so "N.0" names the whole of device N. */
static bool mask_names_device(const char *mask, uint32_t index)
{
    for (const char *entry = mask; entry; entry = strchr(entry, ',')) {
        entry += *entry == ',';
        char *end;
        unsigned long device = strtoul(entry, &end, 10);
        if (end != entry && device == index && (*end != '.' || strtoul(end + 1, NULL, 10) == 0))
            return true;
    }
    return false;
}

static void open_backend(void)
{
    struct sl_backend_device *found[SL_MAX_DEVICES];
    uint32_t count = 0;
    sl_driver.base = sl_driver_dispatch;
    if (sl_backend.open(found, &count) != ZE_RESULT_SUCCESS) {
        fail_to_start(sl_last_error());
        return;
    }

    char mask[1024];
    bool has_mask = sl_setting_text("ZE_AFFINITY_MASK", mask, sizeof mask) && strcmp(mask, "default") != 0;
    for (uint32_t i = 0; i < count; i++) {
        if (has_mask && !mask_names_device(mask, i))
            continue;
        struct sl_device *device = &sl_driver.devices[sl_driver.device_count++];
        device->base = sl_driver_dispatch;
        device->processor = device->memory = (struct sl_component){sl_driver_dispatch, device};
        device->backend = found[i];
        device->capabilities = &found[i]->capabilities;
        sl_log(SL_LOG_INFO, "device %u of the %s driver is %s", i, sl_backend.name, device->capabilities->name);
    }
    if (!sl_driver.device_count) {
        fail_to_start("ZE_AFFINITY_MASK names none of its devices");
        return;
    }
    start_result = ZE_RESULT_SUCCESS;
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

ze_result_t sl_driver_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_backend);
    if (start_result != ZE_RESULT_SUCCESS)
        return sl_error(start_result, "the %s driver stays off: %s", sl_backend.name, start_failure);
    return ZE_RESULT_SUCCESS;
}

const char *sealevelDriverGetInitFailure(void)
{
    return start_failure[0] ? start_failure : sl_last_error();
}

/* A CPU counts as a GPU here: many clients ask for no other kind. A driver that has started stays so. */
ze_result_t sl_zeInit(ze_init_flags_t flags)
{
    if (flags == ZE_INIT_FLAG_VPU_ONLY && start_result != ZE_RESULT_SUCCESS)
        return sl_error(ZE_RESULT_ERROR_UNINITIALIZED, "the %s driver has no NPU", sl_backend.name);
    return sl_driver_start();
}

ze_result_t sl_zeDriverGet(uint32_t *pCount, ze_driver_handle_t *phDrivers)
{
    if (start_result != ZE_RESULT_SUCCESS)
        return sl_error(start_result, "the %s driver has not started", sl_backend.name);
    if (sl_answer_count(pCount, phDrivers, 1))
        *phDrivers = sl_driver_to_handle(&sl_driver);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeInitDrivers(uint32_t *pCount, ze_driver_handle_t *phDrivers, ze_init_driver_type_desc_t *desc)
{
    if (!(desc->flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU)) {
        *pCount = 0;
        return ZE_RESULT_SUCCESS;
    }
    SL_TRY(sl_driver_start());
    return sl_zeDriverGet(pCount, phDrivers);
}

ze_result_t sl_zeDeviceGet(ze_driver_handle_t hDriver, uint32_t *pCount, ze_device_handle_t *phDevices)
{
    struct sl_driver *driver = sl_driver_from_handle(hDriver);
    SL_TRY(sl_driver_start());
    uint32_t count = sl_answer_count(pCount, phDevices, driver->device_count);
    for (uint32_t i = 0; i < count; i++)
        phDevices[i] = sl_device_to_handle(&driver->devices[i]);
    return ZE_RESULT_SUCCESS;
}
