/* The state behind an event or a fence: set or clear.
 *
 * A signal changes when the command that changes it is handed to a stream, not when it runs. It then names the point
 * at which the change takes effect, so a wait on a set signal is a wait for work that is already on its way. A
 * timeline that meets a clear signal parks on it.
 *
 * An external signal is a value in memory or an eventfd instead, which others change too, and which has to be polled.
 */
#pragma once

#include "runtime/driver.h"

struct sl_point {
    struct sl_stream *stream; /* NULL for a point that has been reached */
    uint64_t value;
};

static inline ze_result_t sl_point_wait(struct sl_point point, uint64_t deadline)
{
    return point.stream ? sl_backend.wait(point.stream, point.value, deadline) : ZE_RESULT_SUCCESS;
}

/* A timeline's place among those that are parked on a signal, and then among those that it has released. */
struct sl_waiter {
    struct sl_waiter *next;
    struct sl_point granted;   /* kept here, since the signal may be clear again before the timeline goes on */
    struct sl_signal *watched; /* if it is external; `granted` is then the end of the timeline's earlier work */
};

/* False if it is not among them. */
bool sl_waiters_remove(struct sl_waiter **waiters, const struct sl_waiter *waiter);

struct sl_external_value {
    uint64_t *value;
    uint64_t threshold;            /* from which the signal is set */
    struct sl_shared_pages *pages; /* that hold it, or NULL */
    uint64_t increment;            /* unless 0, what setting the signal adds to the value */
    /* In place of a value: a descriptor that the signal owns. Whoever finds such a signal set has cleared it. */
    bool is_eventfd;
    int eventfd;
};

struct sl_signal {
    struct sl_lock lock;
    _Atomic uint32_t references;
    struct sl_device *device;          /* a host wait ends if this one is lost */
    ze_kernel_timestamp_data_t *times; /* NULL unless it is timed */
    struct sl_times *times_slot;
    struct sl_external_value external;

    bool is_set;
    struct sl_point set_at;
    struct sl_point set_again_at; /* the latest signal, which a reset by the host cannot undo before it has run */
    struct sl_point cleared_at;   /* until then, the host still sees the signal at `set_at` */
    ze_result_t failure;          /* of the work that it follows */

    struct sl_waiter *waiters;
    bool has_sleepers;
    _Atomic uint32_t wakes;
};

static inline bool sl_signal_is_external(const struct sl_signal *signal)
{
    return signal->external.value || signal->external.is_eventfd;
}

/* Clear, with one reference. */
ze_result_t sl_signal_create(struct sl_device *device, bool timed, struct sl_signal **signal);
/* Retains the pages. */
void sl_signal_make_external(struct sl_signal *signal, const struct sl_external_value *external);
struct sl_signal *sl_signal_retain(struct sl_signal *signal);
void sl_signal_release(struct sl_signal *signal); /* takes NULL too */

/* Adds the waiters that it releases to `*released`, for sl_timelines_resume. */
void sl_signal_set(struct sl_signal *signal, struct sl_point at, ze_result_t failure, struct sl_waiter **released);
/* A host function that adds to the value or eventfd of a signal, and releases the signal. */
void sl_signal_add_and_release(void *signal);
bool sl_signal_is_set(struct sl_signal *signal);
void sl_signal_clear(struct sl_signal *signal, struct sl_point at);
void sl_signal_clear_from_host(struct sl_signal *signal);

/* Gives a set signal's point in `waiter->granted`; or parks the waiter and returns false. */
bool sl_signal_pass(struct sl_signal *signal, struct sl_waiter *waiter);
/* Takes a parked waiter back. False if it has been released already, so that it is about to be resumed. */
bool sl_signal_withdraw(struct sl_signal *signal, struct sl_waiter *waiter);
ze_result_t sl_signal_wait(struct sl_signal *signal, uint64_t deadline);

/* The outcome of a wait for work that had no caller to tell of its `failure`. */
static inline ze_result_t sl_report_late_failure(ze_result_t failure)
{
    return failure == ZE_RESULT_SUCCESS ? failure : sl_error(failure, "work that had waited for an event did not run");
}
