/* Copies from and to images, which are copies of regions of plain memory. */
#include "runtime/image.h"
#include "runtime/list.h"

/* Sets the copy's extent, and one of its ends. Without a region it is the whole image. */
static ze_result_t locate_in_image(ze_image_handle_t handle, const ze_image_region_t *region, struct sl_copy *copy,
                                   struct sl_copy_end *end)
{
    const struct sl_image *image = sl_image_from_handle(handle);
    if (image->base.pCore != sl_driver_dispatch.pCore)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image belongs to another driver");
    const struct sl_image_descriptor *d = &image->descriptor;
    ze_image_region_t r = region ? *region : (ze_image_region_t){0, 0, 0, d->size[0], d->size[1], d->size[2]};
    /* Clients give 0 or 1 at will in a dimension that the image does not have. */
    if (image->axes < 2)
        r = (ze_image_region_t){.originX = r.originX, .width = r.width, .height = 1};
    if (image->axes < 3) {
        r.originZ = 0;
        r.depth = 1;
    }
    if ((uint64_t)r.originX + r.width > d->size[0] || (uint64_t)r.originY + r.height > d->size[1] ||
        (uint64_t)r.originZ + r.depth > d->size[2])
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the region reaches past an image of %u x %u x %u",
                        d->size[0], d->size[1], d->size[2]);

    copy->width = (uint64_t)r.width * d->texel_bytes;
    copy->height = r.height;
    copy->depth = r.depth;
    end->row_pitch = d->row_pitch;
    end->slice_pitch = d->slice_pitch;
    uint64_t start = r.originZ * d->slice_pitch + r.originY * d->row_pitch + (uint64_t)r.originX * d->texel_bytes;
    return sl_locate_range(d->texels + start, 0, end);
}

static bool is_empty(const struct sl_copy *copy)
{
    return !copy->width || !copy->height || !copy->depth;
}

/* A pitch of 0 leaves no gaps. */
static ze_result_t locate_in_memory(const void *address, uint32_t row_pitch, uint32_t slice_pitch,
                                    const struct sl_copy *copy, struct sl_copy_end *end)
{
    if (is_empty(copy))
        return ZE_RESULT_SUCCESS;
    end->row_pitch = row_pitch ? row_pitch : copy->width;
    end->slice_pitch = slice_pitch && copy->depth > 1 ? slice_pitch : end->row_pitch * copy->height;
    if (end->row_pitch < copy->width || end->slice_pitch < end->row_pitch * copy->height)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pitches are too small for the region");
    uint64_t extent = (copy->depth - 1) * end->slice_pitch + (copy->height - 1) * end->row_pitch + copy->width;
    return sl_locate_range(address, extent, end);
}

static ze_result_t append(ze_command_list_handle_t list, const struct sl_copy *copy, struct sl_events events)
{
    struct sl_command command = {.kind = SL_COMMAND_COPY, .copy = *copy};
    return sl_list_append_command(sl_list_from_handle(list), is_empty(copy) ? NULL : &command, events);
}

ze_result_t sl_zeCommandListAppendImageCopyRegion(ze_command_list_handle_t hCommandList, ze_image_handle_t hDstImage,
                                                  ze_image_handle_t hSrcImage, const ze_image_region_t *pDstRegion,
                                                  const ze_image_region_t *pSrcRegion, ze_event_handle_t hSignalEvent,
                                                  uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents)
{
    struct sl_copy copy = {0};
    struct sl_copy room = {0};
    SL_TRY(locate_in_image(hSrcImage, pSrcRegion, &copy, &copy.from));
    SL_TRY(locate_in_image(hDstImage, pDstRegion, &room, &copy.to));
    if (room.width != copy.width || room.height != copy.height || room.depth != copy.depth)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the two regions of a copy differ in size");
    return append(hCommandList, &copy, (struct sl_events){hSignalEvent, numWaitEvents, phWaitEvents});
}

ze_result_t sl_zeCommandListAppendImageCopy(ze_command_list_handle_t hCommandList, ze_image_handle_t hDstImage,
                                            ze_image_handle_t hSrcImage, ze_event_handle_t hSignalEvent,
                                            uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents)
{
    return sl_zeCommandListAppendImageCopyRegion(hCommandList, hDstImage, hSrcImage, NULL, NULL, hSignalEvent,
                                                 numWaitEvents, phWaitEvents);
}

ze_result_t sl_zeCommandListAppendImageCopyToMemoryExt(ze_command_list_handle_t hCommandList, void *dstptr,
                                                       ze_image_handle_t hSrcImage, const ze_image_region_t *pSrcRegion,
                                                       uint32_t destRowPitch, uint32_t destSlicePitch,
                                                       ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                                       ze_event_handle_t *phWaitEvents)
{
    struct sl_copy copy = {0};
    SL_TRY(locate_in_image(hSrcImage, pSrcRegion, &copy, &copy.from));
    SL_TRY(locate_in_memory(dstptr, destRowPitch, destSlicePitch, &copy, &copy.to));
    return append(hCommandList, &copy, (struct sl_events){hSignalEvent, numWaitEvents, phWaitEvents});
}

ze_result_t sl_zeCommandListAppendImageCopyToMemory(ze_command_list_handle_t hCommandList, void *dstptr,
                                                    ze_image_handle_t hSrcImage, const ze_image_region_t *pSrcRegion,
                                                    ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                                    ze_event_handle_t *phWaitEvents)
{
    return sl_zeCommandListAppendImageCopyToMemoryExt(hCommandList, dstptr, hSrcImage, pSrcRegion, 0, 0, hSignalEvent,
                                                      numWaitEvents, phWaitEvents);
}

ze_result_t sl_zeCommandListAppendImageCopyFromMemoryExt(ze_command_list_handle_t hCommandList,
                                                         ze_image_handle_t hDstImage, const void *srcptr,
                                                         const ze_image_region_t *pDstRegion, uint32_t srcRowPitch,
                                                         uint32_t srcSlicePitch, ze_event_handle_t hSignalEvent,
                                                         uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents)
{
    struct sl_copy copy = {0};
    SL_TRY(locate_in_image(hDstImage, pDstRegion, &copy, &copy.to));
    SL_TRY(locate_in_memory(srcptr, srcRowPitch, srcSlicePitch, &copy, &copy.from));
    return append(hCommandList, &copy, (struct sl_events){hSignalEvent, numWaitEvents, phWaitEvents});
}

ze_result_t sl_zeCommandListAppendImageCopyFromMemory(ze_command_list_handle_t hCommandList,
                                                      ze_image_handle_t hDstImage, const void *srcptr,
                                                      const ze_image_region_t *pDstRegion,
                                                      ze_event_handle_t hSignalEvent, uint32_t numWaitEvents,
                                                      ze_event_handle_t *phWaitEvents)
{
    return sl_zeCommandListAppendImageCopyFromMemoryExt(hCommandList, hDstImage, srcptr, pDstRegion, 0, 0, hSignalEvent,
                                                        numWaitEvents, phWaitEvents);
}
