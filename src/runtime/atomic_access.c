/* The attribute says what the application will do with shared memory. It changes nothing, since such memory always
 * allows all that the device can do. */
#include "runtime/atomic_access.h"

#include "runtime/allocation.h"
#include <stdlib.h>

/* Memory from malloc has no record to hold it. These never overlap. */
struct sl_atomic_range {
    struct sl_atomic_range *next;
    uintptr_t start, end;
    ze_memory_atomic_attr_exp_flags_t attribute;
};

/* Gives the allocation, or NULL for system memory, and how kernels may use it. */
static ze_result_t find_shared(struct sl_context *context, ze_device_handle_t hDevice, const void *address,
                               struct sl_allocation **allocation, ze_memory_access_cap_flags_t *access)
{
    const struct sl_device *device = hDevice ? sl_device_from_handle(hDevice) : context->devices[0];
    SL_TRY(sl_context_check_device(context, device));
    *allocation = sl_allocation_find(NULL, address);
    *access = *allocation ? device->capabilities->shared_access : device->capabilities->system_access;
    if (*allocation ? (*allocation)->context != context || (*allocation)->memory.type != ZE_MEMORY_TYPE_SHARED
                    : !*access)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%p lies in no shared memory of this context", address);
    return ZE_RESULT_SUCCESS;
}

static void forget_overlapping(struct sl_context *context, uintptr_t start, uintptr_t end)
{
    for (struct sl_atomic_range **link = &context->atomic_ranges; *link;) {
        struct sl_atomic_range *range = *link;
        if (range->start < end && start < range->end) {
            *link = range->next;
            free(range);
        } else {
            link = &range->next;
        }
    }
}

void sl_atomic_ranges_free_all(struct sl_context *context)
{
    forget_overlapping(context, 0, UINTPTR_MAX);
}

static ze_result_t remember(struct sl_context *context, uintptr_t start, size_t size,
                            ze_memory_atomic_attr_exp_flags_t attribute)
{
    if (!size || size > UINTPTR_MAX - start)
        return sl_error(ZE_RESULT_ERROR_INVALID_SIZE, "the range is empty, or runs past the last address");
    struct sl_atomic_range *range = malloc(sizeof *range);
    if (!range)
        return sl_out_of_memory("an attribute");
    sl_lock(&context->virtual_lock);
    forget_overlapping(context, start, start + size);
    *range = (struct sl_atomic_range){context->atomic_ranges, start, start + size, attribute};
    context->atomic_ranges = range;
    sl_unlock(&context->virtual_lock);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemSetAtomicAccessAttributeExp(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                const void *ptr, size_t size, ze_memory_atomic_attr_exp_flags_t attr)
{
    struct sl_context *context = sl_context_from_handle(hContext);
    struct sl_allocation *allocation;
    ze_memory_access_cap_flags_t access;
    SL_TRY(find_shared(context, hDevice, ptr, &allocation, &access));
    if (attr & ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS && !(access & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC))
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the device's atomics are not atomic with the host's");
    if (!allocation)
        return remember(context, (uintptr_t)ptr, size, attr);
    allocation->atomics = attr;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemGetAtomicAccessAttributeExp(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                const void *ptr, size_t size, ze_memory_atomic_attr_exp_flags_t *pAttr)
{
    struct sl_context *context = sl_context_from_handle(hContext);
    struct sl_allocation *allocation;
    SL_TRY(find_shared(context, hDevice, ptr, &allocation, &(ze_memory_access_cap_flags_t){0}));
    *pAttr = allocation ? allocation->atomics : 0;
    sl_lock(&context->virtual_lock);
    for (const struct sl_atomic_range *range = context->atomic_ranges; range && !allocation; range = range->next)
        if (range->start <= (uintptr_t)ptr && (uintptr_t)ptr < range->end)
            *pAttr = range->attribute;
    sl_unlock(&context->virtual_lock);
    return ZE_RESULT_SUCCESS;
}
