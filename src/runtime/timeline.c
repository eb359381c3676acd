#include "runtime/timeline.h"

#include "base/log.h"
#include "runtime/allocation.h"
#include "runtime/meter.h"
#include "runtime/times.h"
#include "runtime/watcher.h"
#include <stdlib.h>
#include <string.h>

struct held_step {
    struct held_step *next;
    struct sl_step step;
    struct sl_command command;
    _Alignas(16) char payload[];
};

struct sl_timeline {
    struct sl_lock lock;
    struct sl_stream *stream;
    struct sl_device *device;
    uint32_t queue_group;
    ze_command_queue_priority_t priority;
    const struct sl_context *context; /* of its latest queue; NULL if the driver took it for itself */
    bool is_spare;
    struct sl_timeline *older;
    struct sl_timeline *next_spare;

    uint64_t last_mark;
    bool has_unmarked_work;
    ze_result_t failure; /* of a held step, which had no caller to tell */

    /* The first held step is the wait on which `waiter` is parked. */
    struct held_step *first_held;
    struct held_step *last_held;
    struct sl_waiter waiter;
    struct sl_waiter *released; /* by this timeline's signals, to be resumed once it is unlocked */
    struct sl_meter meter;
    struct sl_times *stage; /* see sl_timeline_get_stage */
};

/* ---- Handing steps to the stream */

static ze_result_t mark(struct sl_timeline *timeline, struct sl_point *point)
{
    if (timeline->has_unmarked_work) {
        SL_TRY(sl_backend.mark(timeline->stream, &timeline->last_mark));
        timeline->has_unmarked_work = false;
    }
    *point = (struct sl_point){timeline->stream, timeline->last_mark};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t submit(struct sl_timeline *timeline, const struct sl_command *command)
{
    timeline->has_unmarked_work = true;
    return sl_backend.submit(timeline->stream, command);
}

static ze_result_t submit_timestamp(struct sl_timeline *timeline, uint64_t *address)
{
    return submit(timeline, &(struct sl_command){.kind = SL_COMMAND_TIMESTAMP, .store.address = address});
}

static ze_result_t follow(struct sl_timeline *timeline, struct sl_point point)
{
    if (!point.stream || point.stream == timeline->stream)
        return ZE_RESULT_SUCCESS;
    timeline->has_unmarked_work = true;
    return sl_backend.depend(timeline->stream, point.stream, point.value);
}

/* Only the point of the latest write is kept, so that the value's memory outlives it. */
static ze_result_t note_write(struct sl_timeline *timeline, struct sl_signal *signal)
{
    struct sl_point point;
    SL_TRY(mark(timeline, &point));
    sl_signal_set(signal, point, ZE_RESULT_SUCCESS, &timeline->released);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t store(struct sl_timeline *timeline, struct sl_signal *signal, uint64_t value)
{
    SL_TRY(submit(timeline, &(struct sl_command){.kind = SL_COMMAND_STORE, .store = {signal->external.value, value}}));
    return note_write(timeline, signal);
}

/* Has the stream pass a reference to the signal to a host function. */
static ze_result_t pass_to(struct sl_timeline *timeline, void (*function)(void *signal), struct sl_signal *signal)
{
    struct sl_host_function call = {function, sl_signal_retain(signal)};
    ze_result_t result =
        submit(timeline, &(struct sl_command){.kind = SL_COMMAND_HOST_FUNCTION, .host_function = call});
    if (result != ZE_RESULT_SUCCESS)
        sl_signal_release(signal);
    return result;
}

static void release_signal(void *signal)
{
    sl_signal_release(signal);
}

static ze_result_t add(struct sl_timeline *timeline, struct sl_signal *signal)
{
    SL_TRY(pass_to(timeline, sl_signal_add_and_release, signal));
    return note_write(timeline, signal);
}

/* The signal is set even after an error, so that nobody waits for ever. */
static ze_result_t set(struct sl_timeline *timeline, struct sl_signal *signal)
{
    struct sl_point point = {0};
    ze_result_t result = signal->times ? submit_timestamp(timeline, &signal->times->kernelEnd) : ZE_RESULT_SUCCESS;
    if (result == ZE_RESULT_SUCCESS && sl_signal_is_external(signal))
        return signal->external.increment ? add(timeline, signal) : store(timeline, signal, signal->external.threshold);
    if (result == ZE_RESULT_SUCCESS)
        result = mark(timeline, &point);
    sl_signal_set(signal, point, result != ZE_RESULT_SUCCESS ? result : timeline->failure, &timeline->released);
    return result;
}

static ze_result_t clear(struct sl_timeline *timeline, struct sl_signal *signal)
{
    if (signal->external.value)
        return store(timeline, signal, 0);
    if (sl_signal_is_set(signal)) {
        struct sl_point point;
        SL_TRY(mark(timeline, &point));
        sl_signal_clear(signal, point);
    }
    return ZE_RESULT_SUCCESS;
}

/* A wait has been granted its point by now. */
static ze_result_t issue(struct sl_timeline *timeline, const struct sl_step *step)
{
    if (sl_is_metering() && (step->kind == SL_STEP_COMMAND || step->kind == SL_STEP_BATCH)) {
        timeline->has_unmarked_work = true;
        return sl_meter_submit(&timeline->meter, timeline->device, timeline->stream, step->command, step->batch);
    }
    switch (step->kind) {
    case SL_STEP_COMMAND: return submit(timeline, step->command);
    case SL_STEP_BATCH:
        timeline->has_unmarked_work = true;
        return sl_backend.submit_batch(timeline->stream, step->batch);
    case SL_STEP_WAIT: return follow(timeline, timeline->waiter.granted);
    case SL_STEP_START_TIMER: return submit_timestamp(timeline, &step->signal->times->kernelStart);
    case SL_STEP_SET: return set(timeline, step->signal);
    case SL_STEP_CLEAR: return clear(timeline, step->signal);
    case SL_STEP_KEEP: return pass_to(timeline, release_signal, step->signal);
    }
    return ZE_RESULT_ERROR_UNKNOWN;
}

/* ---- Holding steps back */

static void link_held(struct sl_timeline *timeline, struct held_step *held)
{
    held->next = NULL;
    *(timeline->first_held ? &timeline->last_held->next : &timeline->first_held) = held;
    timeline->last_held = held;
}

static ze_result_t hold(struct sl_timeline *timeline, const struct sl_step *step)
{
    if (step->kind == SL_STEP_WAIT && sl_signal_is_external(step->signal))
        SL_TRY(sl_watcher_start());
    size_t payload_size = step->command ? step->command->payload_size : 0;
    struct held_step *held = malloc(sizeof *held + payload_size);
    if (!held)
        return sl_out_of_memory("a command that waits");
    held->step = *step;
    if (step->command) {
        held->command = *step->command;
        held->command.payload = payload_size ? memcpy(held->payload, step->command->payload, payload_size) : NULL;
        held->step.command = &held->command;
    }
    if (step->signal)
        sl_signal_retain(step->signal);
    if (step->loans)
        ++*step->loans;
    link_held(timeline, held);
    return ZE_RESULT_SUCCESS;
}

static void drop_first(struct held_step **first)
{
    struct held_step *held = *first;
    *first = held->next;
    if (held->step.loans)
        --*held->step.loans;
    sl_signal_release(held->step.signal);
    free(held);
}

static void note_outcome(struct sl_timeline *timeline, ze_result_t result)
{
    if (result != ZE_RESULT_SUCCESS && timeline->failure == ZE_RESULT_SUCCESS) {
        sl_log(SL_LOG_WARNING, "a command that had waited for an event failed: %s", sl_last_error());
        timeline->failure = result;
    }
}

static bool may_go_on(struct sl_timeline *timeline, const struct sl_step *step)
{
    struct sl_waiter *waiter = &timeline->waiter;
    if (step->kind != SL_STEP_WAIT)
        return true;
    if (!sl_signal_is_external(step->signal))
        return sl_signal_pass(step->signal, waiter);
    *waiter = (struct sl_waiter){.watched = step->signal};
    if (mark(timeline, &waiter->granted) != ZE_RESULT_SUCCESS || sl_watched_wait_is_over(waiter))
        return true;
    sl_watcher_add(waiter);
    return false;
}

/* Issues the first held step, and all up to the next that has to wait. */
static void issue_held(struct sl_timeline *timeline)
{
    do {
        note_outcome(timeline, issue(timeline, &timeline->first_held->step));
        drop_first(&timeline->first_held);
    } while (timeline->first_held && may_go_on(timeline, &timeline->first_held->step));
}

static struct sl_timeline *timeline_of(struct sl_waiter *waiter)
{
    return SL_CONTAINER_OF(waiter, struct sl_timeline, waiter);
}

static struct sl_waiter *put_urgent_first(struct sl_waiter *waiters)
{
    struct sl_waiter *urgent = NULL;
    struct sl_waiter **after_urgent = &urgent;
    for (struct sl_waiter **link = &waiters; *link;) {
        if (timeline_of(*link)->priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH) {
            *after_urgent = *link;
            after_urgent = &(*link)->next;
            *link = *after_urgent;
        } else {
            link = &(*link)->next;
        }
    }
    *after_urgent = waiters;
    return urgent;
}

/* One timeline is locked at a time, and a long chain of them takes no stack. */
void sl_timelines_resume(struct sl_waiter *released)
{
    released = put_urgent_first(released);
    while (released) {
        struct sl_timeline *timeline = timeline_of(released);
        sl_lock(&timeline->lock);
        timeline->released = released->next;
        if (timeline->first_held)
            issue_held(timeline);
        released = timeline->released;
        timeline->released = NULL;
        sl_unlock(&timeline->lock);
    }
}

void sl_timeline_begin(struct sl_timeline *timeline)
{
    sl_lock(&timeline->lock);
}

ze_result_t sl_timeline_add(struct sl_timeline *timeline, const struct sl_step *step)
{
    if (timeline->first_held)
        return hold(timeline, step);
    if (step->kind != SL_STEP_WAIT)
        return issue(timeline, step);
    /* Held first, since nothing may fail once the timeline is parked. */
    SL_TRY(hold(timeline, step));
    if (!may_go_on(timeline, step))
        return ZE_RESULT_SUCCESS;
    drop_first(&timeline->first_held);
    return issue(timeline, step);
}

void sl_timeline_end(struct sl_timeline *timeline)
{
    struct sl_waiter *released = timeline->released;
    timeline->released = NULL;
    sl_unlock(&timeline->lock);
    sl_timelines_resume(released);
}

static void set_from_host(struct sl_signal *signal, ze_result_t failure)
{
    struct sl_waiter *released = NULL;
    sl_signal_set(signal, (struct sl_point){0}, failure, &released);
    sl_timelines_resume(released);
}

/* Whoever sees an external value may destroy its signal at once. */
void sl_timelines_signal(struct sl_signal *signal)
{
    if (signal->external.value)
        __atomic_store_n(signal->external.value, signal->external.threshold, __ATOMIC_RELEASE);
    else
        set_from_host(signal, ZE_RESULT_SUCCESS);
}

ze_result_t sl_timeline_get_stage(struct sl_timeline *timeline, uint64_t **word)
{
    if (!timeline->stage)
        SL_TRY(sl_times_acquire(timeline->device, &timeline->stage));
    *word = &timeline->stage->data->kernelEnd;
    return ZE_RESULT_SUCCESS;
}

/* ---- Held work that outlives its list, its context or its process */

static void copy_borrowed_batches(struct sl_timeline *timeline, const _Atomic uint32_t *loans)
{
    struct held_step *rest = timeline->first_held;
    timeline->first_held = NULL;
    while (rest) {
        struct held_step *held = rest;
        if (held->step.loans != loans) {
            rest = held->next;
            link_held(timeline, held);
            continue;
        }
        const struct sl_batch *batch = held->step.batch;
        for (uint32_t i = 0; i < batch->count; i++)
            note_outcome(timeline,
                         hold(timeline, &(struct sl_step){.kind = SL_STEP_COMMAND, .command = &batch->commands[i]}));
        drop_first(&rest);
    }
}

void sl_timelines_end_loans(const _Atomic uint32_t *loans)
{
    for (uint32_t i = 0; *loans && i < sl_driver.all_count; i++) {
        for (struct sl_timeline *timeline = sl_driver.all[i]->timelines; timeline; timeline = timeline->older) {
            sl_lock(&timeline->lock);
            copy_borrowed_batches(timeline, loans);
            sl_unlock(&timeline->lock);
        }
    }
}

static bool sets_own_signal(const struct sl_step *step)
{
    return step->kind == SL_STEP_SET && !sl_signal_is_external(step->signal);
}

/* Moves the held steps to the front of `*steps`. A wait that has been granted stays for the thread that resumes it. */
static void take_held(struct sl_timeline *timeline, struct held_step **steps)
{
    struct held_step *wait = timeline->first_held;
    struct sl_signal *signal = wait->step.signal;
    bool is_withdrawn = sl_signal_is_external(signal) ? sl_watcher_withdraw(&timeline->waiter)
                                                      : sl_signal_withdraw(signal, &timeline->waiter);
    timeline->last_held->next = *steps;
    *steps = is_withdrawn ? wait : wait->next;
    timeline->first_held = NULL;
    if (!is_withdrawn)
        link_held(timeline, wait);
}

void sl_timelines_drop_held_work(const struct sl_context *context)
{
    struct held_step *dropped = NULL;
    for (uint32_t i = 0; i < context->device_count; i++) {
        for (struct sl_timeline *timeline = context->devices[i]->timelines; timeline; timeline = timeline->older) {
            sl_lock(&timeline->lock);
            if (timeline->context == context && timeline->first_held)
                take_held(timeline, &dropped);
            sl_unlock(&timeline->lock);
        }
    }
    /* Only now, so that the signals of one timeline do not release the work of the next. */
    for (; dropped; drop_first(&dropped))
        if (sets_own_signal(&dropped->step))
            set_from_host(dropped->step.signal, ZE_RESULT_ERROR_NOT_AVAILABLE);
}

/* The parent's work is the parent's, and counts as done. Nothing is released, since that may call a device that the
 * child cannot use. */
void sl_timelines_resume_after_fork(struct sl_device *device)
{
    device->spare_timelines = NULL;
    for (struct sl_timeline *timeline = device->timelines; timeline; timeline = timeline->older) {
        for (const struct held_step *held = timeline->first_held; held; held = held->next) {
            if (held->step.signal)
                held->step.signal->waiters = NULL;
            if (sets_own_signal(&held->step))
                held->step.signal->is_set = true;
        }
        timeline->first_held = NULL;
        timeline->released = NULL;
    }
}

/* ---- Waiting on the host */

static ze_result_t find_held_end(struct sl_timeline *timeline, struct sl_milestone *end)
{
    /* A caller that polls finds the signal of its last call, which only the held step refers to. */
    const struct sl_step *last = &timeline->last_held->step;
    if (sets_own_signal(last) && last->signal->references == 1 && !sl_signal_is_set(last->signal)) {
        end->signal = sl_signal_retain(last->signal);
        return ZE_RESULT_SUCCESS;
    }
    SL_TRY(sl_signal_create(timeline->device, false, &end->signal));
    return hold(timeline, &(struct sl_step){.kind = SL_STEP_SET, .signal = end->signal});
}

ze_result_t sl_milestone_wait(const struct sl_milestone *milestone, uint64_t deadline)
{
    return milestone->signal ? sl_signal_wait(milestone->signal, deadline) : sl_point_wait(milestone->point, deadline);
}

ze_result_t sl_timeline_wait(struct sl_timeline *timeline, uint64_t deadline)
{
    struct sl_milestone end = {0};
    sl_lock(&timeline->lock);
    ze_result_t result = timeline->first_held ? find_held_end(timeline, &end) : mark(timeline, &end.point);
    ze_result_t failure = timeline->failure;
    sl_unlock(&timeline->lock);
    if (result == ZE_RESULT_SUCCESS)
        result = sl_milestone_wait(&end, deadline);
    sl_signal_release(end.signal);
    return result == ZE_RESULT_SUCCESS ? sl_report_late_failure(failure) : result;
}

static bool step_may_use(const struct sl_step *step, const struct sl_allocation *allocation)
{
    for (uint32_t i = 0; step->batch && i < step->batch->count; i++)
        if (sl_command_may_use(&step->batch->commands[i], allocation))
            return true;
    return step->command && sl_command_may_use(step->command, allocation);
}

static bool held_work_counts(const struct sl_timeline *timeline, const struct sl_scope *scope)
{
    /* Nobody can wait for the held work of a queue that was destroyed. */
    const struct held_step *held = timeline->is_spare ? NULL : timeline->first_held;
    if (scope->context && !scope->allocation)
        return false;
    for (size_t steps = 0; held && steps < scope->most_steps && !step_may_use(&held->step, scope->allocation); steps++)
        held = held->next;
    return held;
}

ze_result_t sl_timeline_find_end(struct sl_timeline *timeline, const struct sl_scope *scope, struct sl_milestone *end)
{
    ze_result_t result = ZE_RESULT_SUCCESS;
    sl_lock(&timeline->lock);
    if (!scope->context || timeline->context == scope->context)
        result = held_work_counts(timeline, scope) ? find_held_end(timeline, end) : mark(timeline, &end->point);
    sl_unlock(&timeline->lock);
    return result;
}

struct sl_timeline *sl_timeline_older(const struct sl_timeline *timeline)
{
    return timeline->older;
}

/* ---- Lifetime */

static bool take_if_idle(struct sl_timeline *timeline, const struct sl_context *context)
{
    struct sl_point end;
    sl_lock(&timeline->lock);
    bool is_idle = !timeline->first_held && mark(timeline, &end) == ZE_RESULT_SUCCESS &&
                   sl_point_wait(end, 0) == ZE_RESULT_SUCCESS;
    if (is_idle) {
        timeline->context = context;
        timeline->is_spare = false;
        timeline->failure = ZE_RESULT_SUCCESS;
    }
    sl_unlock(&timeline->lock);
    return is_idle;
}

static struct sl_timeline *take_spare(struct sl_device *device, const struct sl_timeline *wanted)
{
    sl_lock(&device->spare_lock);
    struct sl_timeline **link = &device->spare_timelines;
    while (*link && !((*link)->queue_group == wanted->queue_group && (*link)->priority == wanted->priority &&
                      take_if_idle(*link, wanted->context)))
        link = &(*link)->next_spare;
    struct sl_timeline *timeline = *link;
    if (timeline)
        *link = timeline->next_spare;
    sl_unlock(&device->spare_lock);
    return timeline;
}

ze_result_t sl_timeline_acquire(struct sl_device *device, const struct sl_context *context, uint32_t queue_group,
                                ze_command_queue_priority_t priority, struct sl_timeline **timeline)
{
    struct sl_timeline wanted = {
        .device = device, .queue_group = queue_group, .priority = priority, .context = context};
    *timeline = take_spare(device, &wanted);
    if (*timeline)
        return ZE_RESULT_SUCCESS;

    /* On cache lines of its own, since each belongs to another thread. */
    struct sl_timeline *created = aligned_alloc(SL_CACHE_LINE, sl_align_up(sizeof *created, SL_CACHE_LINE));
    if (!created)
        return sl_out_of_memory("a queue");
    *created = wanted;
    ze_result_t result = sl_backend.create_stream(device->backend, queue_group, priority, &created->stream);
    if (result != ZE_RESULT_SUCCESS) {
        free(created);
        return result;
    }
    while (!atomic_compare_exchange_weak(&device->timelines, &created->older, created)) {
    }
    *timeline = created;
    return ZE_RESULT_SUCCESS;
}

void sl_timeline_release(struct sl_timeline *timeline)
{
    struct sl_device *device = timeline->device;
    sl_lock(&timeline->lock);
    timeline->is_spare = true;
    sl_unlock(&timeline->lock);

    sl_lock(&device->spare_lock);
    timeline->next_spare = device->spare_timelines;
    device->spare_timelines = timeline;
    sl_unlock(&device->spare_lock);
}
