/* An image is device memory that holds its texels row after row, and a record of how to read them. */
#pragma once

#include "program/image_abi.h"
#include "runtime/context.h"

struct sl_image {
    ze_handle_t base;
    struct sl_device *device;
    struct sl_context *context;
    struct sl_image_descriptor descriptor;
    uint32_t axes; /* an array's layers are one */
    uint64_t id;
    uint64_t allocation_id; /* 0 for a view, and for an image on the application's memory */
};
SL_DEFINE_HANDLE(image, ze_image_handle_t)

/* Fills in the parts of a descriptor that follow from the format. */
ze_result_t sl_describe_image_format(const ze_image_format_t *format, struct sl_image_descriptor *descriptor);

/* Each writes what a kernel gets for the handle that `value` points to. With no handle that is an empty image, or the
 * plainest sampler. */
ze_result_t sl_encode_image_argument(const void *value, size_t size, void *slot);
ze_result_t sl_encode_sampler_argument(const void *value, size_t size, void *slot);
