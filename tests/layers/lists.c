/* The states of lists and queues. */
#include "validated.h"

static ze_result_t submit(ze_command_list_handle_t list, ze_fence_handle_t fence)
{
    return zeCommandQueueExecuteCommandLists(scene.queue, 1, &list, fence);
}

CASE(closed_list_takes_no_commands_until_it_is_reset)
{
    validate("ZE_ENABLE_HANDLE_LIFETIME");
    OK(zeCommandListClose(scene.list));
    REFUSED(zeCommandListAppendBarrier(scene.list, NULL, 0, NULL), INVALID_ARGUMENT,
            "\\[list-state\\].*hCommandList is closed.*" MADE_BY(zeCommandListCreate));
    OK(zeCommandListReset(scene.list));
    OK(zeCommandListAppendBarrier(scene.list, NULL, 0, NULL));
}

CASE(only_closed_regular_lists_are_submitted)
{
    validate("ZE_ENABLE_HANDLE_LIFETIME");
    ze_command_list_handle_t immediate = make_immediate_list(&scene);
    REFUSED(submit(scene.list, NULL), INVALID_ARGUMENT, "phCommandLists\\[0\\] must be closed");
    REFUSED(submit(immediate, NULL), INVALID_COMMAND_LIST_TYPE, "must be a regular list");
    REFUSED(zeCommandListHostSynchronize(scene.list, 0), INVALID_ARGUMENT, "must be an immediate list");
    OK(zeCommandListClose(immediate));
    OK(zeCommandListAppendBarrier(immediate, NULL, 0, NULL));
}

CASE(queue_takes_only_its_own_group_and_fences)
{
    validate("ZE_ENABLE_HANDLE_LIFETIME");
    OK(zeCommandListClose(scene.list));
    OK(zeCommandQueueCreate(scene.context, scene.device, &queue_desc, &scene.queue));
    REFUSED(submit(scene.list, scene.fence), INVALID_SYNCHRONIZATION_OBJECT, "\\[queue-state\\].*hFence");
    ze_command_queue_desc_t copy_queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 1};
    OK(zeCommandQueueCreate(scene.context, scene.device, &copy_queue, &scene.queue));
    REFUSED(submit(scene.list, NULL), INVALID_COMMAND_LIST_TYPE, "\\[queue-state\\].*group 0.*group 1");
}

CASE(running_work_keeps_its_list_and_its_queue)
{
    validate("ZE_ENABLE_HANDLE_LIFETIME");
    OK(zeFenceDestroy(scene.fence));
    OK(zeCommandListClose(scene.list));
    OK(submit(scene.list, NULL));
    mock->queues_are_busy = true;
    REFUSED(zeCommandListReset(scene.list), HANDLE_OBJECT_IN_USE, "\\[list-state\\].*has not finished");
    REFUSED(zeCommandQueueDestroy(scene.queue), HANDLE_OBJECT_IN_USE, "\\[queue-state\\].*has not finished");
    mock->queues_are_busy = false;
    OK(zeCommandListReset(scene.list));
}

CASE(program_that_saw_an_event_may_know_better_than_the_queue)
{
    validate("ZE_ENABLE_HANDLE_LIFETIME");
    mock->queues_are_busy = true;
    use_scene(&scene);
}
