#include "runtime/segment.h"

static ze_result_t add_for_event(const struct sl_submission *to, enum sl_step_kind kind, struct sl_event *event)
{
    struct sl_step step = {.kind = kind, .signal = sl_event_current_signal(event)};
    ze_result_t result = sl_timeline_add(to->timeline, &step);
    sl_signal_release(step.signal);
    return result;
}

ze_result_t sl_submit_prologue(const struct sl_submission *to, const struct sl_events *events,
                               struct sl_signal **signal)
{
    *signal = NULL;
    for (uint32_t i = 0; i < events->wait_count; i++)
        SL_TRY(add_for_event(to, SL_STEP_WAIT, sl_event_from_handle(events->waits[i])));
    if (!events->signal)
        return ZE_RESULT_SUCCESS;
    SL_TRY(sl_event_next_signal(sl_event_from_handle(events->signal), to->device, signal));
    if (!(*signal)->times)
        return ZE_RESULT_SUCCESS;
    return sl_timeline_add(to->timeline, &(struct sl_step){.kind = SL_STEP_START_TIMER, .signal = *signal});
}

ze_result_t sl_submit_epilogue(const struct sl_submission *to, struct sl_signal *signal, ze_result_t outcome)
{
    if (!signal)
        return outcome;
    if (outcome == ZE_RESULT_SUCCESS)
        outcome = sl_timeline_add(to->timeline, &(struct sl_step){.kind = SL_STEP_SET, .signal = signal});
    sl_signal_release(signal);
    return outcome;
}

/* One pair of times serves as both the global and the context's. */
static ze_result_t copy_times(const struct sl_submission *to, const struct sl_segment *segment)
{
    struct sl_signal *signal = sl_event_current_signal(segment->timed);
    ze_kernel_timestamp_data_t *times = signal->times;
    struct sl_copy_end from = {.address = times, .type = ZE_MEMORY_TYPE_HOST};
    struct sl_command command = sl_plain_copy(segment->times_to, from, sizeof *times);
    struct sl_step step = {.kind = SL_STEP_COMMAND, .command = &command, .signal = signal};
    ze_result_t result = sl_timeline_add(to->timeline, &step);
    command.copy.to.address = (char *)command.copy.to.address + sizeof *times;
    if (result == ZE_RESULT_SUCCESS)
        result = sl_timeline_add(to->timeline, &step);
    sl_signal_release(signal);
    return result;
}

static ze_result_t submit_work(const struct sl_submission *to, struct sl_segment *segment, bool lasts)
{
    struct sl_batch *batch = &segment->batch;
    if (segment->reset)
        return add_for_event(to, SL_STEP_CLEAR, segment->reset);
    if (segment->timed)
        return copy_times(to, segment);
    if (lasts && batch->count)
        return sl_timeline_add(to->timeline, &(struct sl_step){.kind = SL_STEP_BATCH, .batch = batch});
    for (uint32_t i = 0; i < batch->count; i++)
        SL_TRY(
            sl_timeline_add(to->timeline, &(struct sl_step){.kind = SL_STEP_COMMAND, .command = &batch->commands[i]}));
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_submit_segment(const struct sl_submission *to, struct sl_segment *segment, bool lasts)
{
    struct sl_signal *signal;
    ze_result_t result = sl_submit_prologue(to, &segment->events, &signal);
    if (result == ZE_RESULT_SUCCESS)
        result = submit_work(to, segment, lasts);
    return sl_submit_epilogue(to, signal, result);
}
