/* Images, views of them, and samplers. */
#include "runtime/image.h"

#include "runtime/allocation.h"
#include "runtime/list.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_2D = 1 << 14, MAX_3D = 1 << 11, MAX_LAYERS = 1 << 11, MAX_BUFFER = 1 << 28, MAX_SAMPLERS = 32 };

struct sl_sampler {
    ze_handle_t base;
    uint64_t bits; /* enum sl_sampler_bits */
};
SL_DEFINE_HANDLE(sampler, ze_sampler_handle_t)

static _Atomic uint64_t last_id;

ze_result_t sl_zeDeviceGetImageProperties(ze_device_handle_t hDevice, ze_device_image_properties_t *pImageProperties)
{
    /* Images to read and images to write get half of the argument block each. */
    uint32_t block = sl_device_from_handle(hDevice)->capabilities->max_argument_bytes;
    uint32_t arguments = block / 2 / sizeof(struct sl_image_descriptor);
    *pImageProperties = (ze_device_image_properties_t){
        .stype = pImageProperties->stype,
        .pNext = pImageProperties->pNext,
        .maxImageDims1D = MAX_2D,
        .maxImageDims2D = MAX_2D,
        .maxImageDims3D = MAX_3D,
        .maxImageBufferSize = MAX_BUFFER,
        .maxImageArraySlices = MAX_LAYERS,
        .maxSamplers = MAX_SAMPLERS,
        .maxReadImageArgs = arguments,
        .maxWriteImageArgs = arguments,
    };
    return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_shape(const ze_image_desc_t *desc, struct sl_image *image)
{
    struct sl_image_descriptor *descriptor = &image->descriptor;
    /* Clients leave the count of layers at zero when they mean one. */
    uint32_t layers = SL_MAX(desc->arraylevels, 1);
    const struct {
        uint64_t size[3], limit[3];
    } shapes[] = {
        [ZE_IMAGE_TYPE_1D] = {{desc->width, 1, 1}, {MAX_2D, 1, 1}},
        [ZE_IMAGE_TYPE_1DARRAY] = {{desc->width, layers, 1}, {MAX_2D, MAX_LAYERS, 1}},
        [ZE_IMAGE_TYPE_2D] = {{desc->width, desc->height, 1}, {MAX_2D, MAX_2D, 1}},
        [ZE_IMAGE_TYPE_2DARRAY] = {{desc->width, desc->height, layers}, {MAX_2D, MAX_2D, MAX_LAYERS}},
        [ZE_IMAGE_TYPE_3D] = {{desc->width, desc->height, desc->depth}, {MAX_3D, MAX_3D, MAX_3D}},
        [ZE_IMAGE_TYPE_BUFFER] = {{desc->width, 1, 1}, {MAX_BUFFER, 1, 1}},
    };
    if (desc->type >= SL_COUNT(shapes))
        return sl_error(ZE_RESULT_ERROR_INVALID_ENUMERATION, "%u is no type of image", desc->type);
    if (desc->miplevels > 1)
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "images have no mipmaps");
    for (int i = 0; i < 3; i++) {
        uint64_t size = shapes[desc->type].size[i];
        uint64_t limit = shapes[desc->type].limit[i];
        if (!size || size > limit)
            return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                            "such an image has 1 to %" PRIu64 " texels in %c, not %" PRIu64, limit, 'x' + i, size);
        descriptor->size[i] = (uint32_t)size;
        image->axes += limit > 1;
    }
    descriptor->row_pitch = (uint64_t)descriptor->size[0] * descriptor->texel_bytes;
    descriptor->slice_pitch = descriptor->row_pitch * descriptor->size[1];
    return ZE_RESULT_SUCCESS;
}

static uint64_t bytes_of(const struct sl_image_descriptor *descriptor)
{
    return descriptor->slice_pitch * descriptor->size[2];
}

static ze_result_t describe_image(ze_context_handle_t hContext, ze_device_handle_t hDevice, const ze_image_desc_t *desc,
                                  struct sl_image *image)
{
    *image = (struct sl_image){.context = sl_context_from_handle(hContext), .device = sl_device_from_handle(hDevice)};
    SL_TRY(sl_context_check_device(image->context, image->device));
    if (sl_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC) ||
        sl_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD) ||
        sl_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC))
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "an image cannot be exported, imported or bindless");
    SL_TRY(sl_describe_image_format(&desc->format, &image->descriptor));
    return describe_shape(desc, image);
}

static ze_result_t allocate_texels(struct sl_image *image)
{
    struct sl_allocation wanted = {.memory = {.type = ZE_MEMORY_TYPE_DEVICE, .size = bytes_of(&image->descriptor)},
                                   .context = image->context,
                                   .device = image->device};
    if (wanted.memory.size > image->device->capabilities->max_allocation_bytes)
        return sl_error(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                        "an image of %" PRIu64 " bytes is too large for the device", wanted.memory.size);
    struct sl_allocation *allocation;
    SL_TRY(sl_allocation_create(&wanted, &allocation));
    image->descriptor.texels = allocation->memory.address;
    image->allocation_id = allocation->id;
    return ZE_RESULT_SUCCESS;
}

/* A context that was destroyed first has freed them already. */
static void free_texels(const struct sl_image *image)
{
    struct sl_allocation *allocation = sl_allocation_find(NULL, image->descriptor.texels);
    if (allocation && allocation->id == image->allocation_id) {
        sl_allocation_forget(allocation);
        sl_allocation_destroy(allocation);
    }
}

/* There is no way to ask for a pitch, so only a single row can lie in the application's memory. */
static ze_result_t borrow_texels(struct sl_image *image, void *memory)
{
    struct sl_image_descriptor *descriptor = &image->descriptor;
    if (bytes_of(descriptor) != descriptor->row_pitch)
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                        "only an image of one row can use the application's memory");
    if (!memory || (uintptr_t)memory % sizeof(uint32_t))
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "an image's memory must be aligned to 4 bytes");
    descriptor->texels = memory;
    return sl_locate_range(memory, bytes_of(descriptor), &(struct sl_copy_end){0});
}

static ze_result_t publish(struct sl_image *described, ze_image_handle_t *handle)
{
    struct sl_image *image = sl_object_create(sizeof *image);
    if (!image) {
        free_texels(described);
        return sl_out_of_memory("an image");
    }
    described->base = image->base;
    described->id = ++last_id;
    *image = *described;
    *handle = sl_image_to_handle(image);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeImageCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice, const ze_image_desc_t *desc,
                             ze_image_handle_t *phImage)
{
    struct sl_image image;
    SL_TRY(describe_image(hContext, hDevice, desc, &image));
    const ze_image_pitched_exp_desc_t *pitched =
        sl_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC);
    SL_TRY(pitched ? borrow_texels(&image, pitched->ptr) : allocate_texels(&image));
    return publish(&image, phImage);
}

ze_result_t sl_zeImageViewCreateExt(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                    const ze_image_desc_t *desc, ze_image_handle_t hImage,
                                    ze_image_handle_t *phImageView)
{
    const struct sl_image_descriptor *whole = &sl_image_from_handle(hImage)->descriptor;
    struct sl_image view;
    SL_TRY(describe_image(hContext, hDevice, desc, &view));
    if (view.descriptor.row_pitch > whole->row_pitch || view.descriptor.size[1] > whole->size[1] ||
        view.descriptor.size[2] > whole->size[2])
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a view cannot be larger than its image");
    uint32_t texel_bytes = view.descriptor.texel_bytes;
    if (whole->row_pitch & (SL_MIN(texel_bytes & -texel_bytes, sizeof(uint32_t)) - 1))
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image's rows are not aligned for the view's texels");
    view.descriptor.texels = whole->texels;
    view.descriptor.row_pitch = whole->row_pitch;
    view.descriptor.slice_pitch = whole->slice_pitch;
    return publish(&view, phImageView);
}

ze_result_t sl_zeImageViewCreateExp(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                    const ze_image_desc_t *desc, ze_image_handle_t hImage,
                                    ze_image_handle_t *phImageView)
{
    return sl_zeImageViewCreateExt(hContext, hDevice, desc, hImage, phImageView);
}

ze_result_t sl_zeImageDestroy(ze_image_handle_t hImage)
{
    free_texels(sl_image_from_handle(hImage));
    free(sl_image_from_handle(hImage));
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeImageGetProperties(ze_device_handle_t hDevice, const ze_image_desc_t *desc,
                                    ze_image_properties_t *pImageProperties)
{
    struct sl_image_descriptor descriptor;
    pImageProperties->samplerFilterFlags = 0;
    if (sl_describe_image_format(&desc->format, &descriptor) != ZE_RESULT_SUCCESS)
        return ZE_RESULT_SUCCESS;
    pImageProperties->samplerFilterFlags = ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT;
    if (descriptor.channel_type != SL_CHANNEL_UINT && descriptor.channel_type != SL_CHANNEL_SINT)
        pImageProperties->samplerFilterFlags |= ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeImageGetMemoryPropertiesExp(ze_image_handle_t hImage,
                                             ze_image_memory_properties_exp_t *pMemoryProperties)
{
    const struct sl_image_descriptor *descriptor = &sl_image_from_handle(hImage)->descriptor;
    pMemoryProperties->size = bytes_of(descriptor);
    pMemoryProperties->rowPitch = descriptor->row_pitch;
    pMemoryProperties->slicePitch = descriptor->slice_pitch;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeImageGetAllocPropertiesExt(ze_context_handle_t hContext, ze_image_handle_t hImage,
                                            ze_image_allocation_ext_properties_t *pImageAllocProperties)
{
    pImageAllocProperties->id = sl_image_from_handle(hImage)->id;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeContextMakeImageResident(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                          ze_image_handle_t hImage)
{
    const struct sl_image_descriptor *descriptor = &sl_image_from_handle(hImage)->descriptor;
    return sl_zeContextMakeMemoryResident(hContext, hDevice, descriptor->texels, bytes_of(descriptor));
}

ze_result_t sl_zeContextEvictImage(ze_context_handle_t hContext, ze_device_handle_t hDevice, ze_image_handle_t hImage)
{
    const struct sl_image_descriptor *descriptor = &sl_image_from_handle(hImage)->descriptor;
    return sl_zeContextEvictMemory(hContext, hDevice, descriptor->texels, bytes_of(descriptor));
}

/* ---- Samplers */

ze_result_t sl_zeSamplerCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice, const ze_sampler_desc_t *desc,
                               ze_sampler_handle_t *phSampler)
{
    static const enum sl_sampler_bits addressing[] = {
        [ZE_SAMPLER_ADDRESS_MODE_NONE] = SL_SAMPLER_UNCHECKED,
        [ZE_SAMPLER_ADDRESS_MODE_REPEAT] = SL_SAMPLER_REPEAT,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP] = SL_SAMPLER_CLAMP_TO_EDGE,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = SL_SAMPLER_CLAMP_TO_BORDER,
        [ZE_SAMPLER_ADDRESS_MODE_MIRROR] = SL_SAMPLER_MIRROR,
    };
    SL_TRY(sl_context_check_device(sl_context_from_handle(hContext), sl_device_from_handle(hDevice)));
    if (desc->addressMode >= SL_COUNT(addressing) || desc->filterMode > ZE_SAMPLER_FILTER_MODE_LINEAR)
        return sl_error(ZE_RESULT_ERROR_INVALID_ENUMERATION,
                        "there is no sampler of address mode %u and filter mode %u", desc->addressMode,
                        desc->filterMode);
    struct sl_sampler *sampler = sl_object_create(sizeof *sampler);
    if (!sampler)
        return sl_out_of_memory("a sampler");
    sampler->bits = addressing[desc->addressMode] | (desc->isNormalized ? SL_SAMPLER_NORMALIZED : 0) |
                    (desc->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR ? SL_SAMPLER_LINEAR : 0);
    *phSampler = sl_sampler_to_handle(sampler);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeSamplerDestroy(ze_sampler_handle_t hSampler)
{
    free(sl_sampler_from_handle(hSampler));
    return ZE_RESULT_SUCCESS;
}

/* ---- Kernel arguments */

static ze_result_t read_handle(const void *value, size_t size, const ze_handle_t **handle)
{
    *handle = NULL;
    if (value && size != sizeof(void *))
        return sl_error(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                        "an image or a sampler is passed as a handle, not as %zu bytes", size);
    if (value)
        memcpy((void *)handle, value, size);
    if (*handle && (*handle)->pCore != sl_driver_dispatch.pCore)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image or sampler belongs to another driver");
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_encode_image_argument(const void *value, size_t size, void *slot)
{
    static const struct sl_image_descriptor empty;
    const ze_handle_t *handle;
    SL_TRY(read_handle(value, size, &handle));
    memcpy(slot, handle ? &((const struct sl_image *)handle)->descriptor : &empty, sizeof empty);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_encode_sampler_argument(const void *value, size_t size, void *slot)
{
    const ze_handle_t *handle;
    SL_TRY(read_handle(value, size, &handle));
    uint64_t bits = handle ? ((const struct sl_sampler *)handle)->bits : SL_SAMPLER_UNCHECKED;
    memcpy(slot, &bits, sizeof bits);
    return ZE_RESULT_SUCCESS;
}
