#include "runtime/signal.h"

#include "runtime/shared_pages.h"
#include "runtime/times.h"
#include "runtime/watcher.h"
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

/* How often a sleeping host looks whether the device is still there, in nanoseconds. */
enum { STATUS_PERIOD = 100000000 };

ze_result_t sl_signal_create(struct sl_device *device, bool timed, struct sl_signal **signal)
{
    struct sl_signal *created = malloc(sizeof *created);
    if (!created)
        return sl_out_of_memory("an event");
    *created = (struct sl_signal){.references = 1, .device = device};
    ze_result_t result = timed ? sl_times_acquire(device, &created->times_slot) : ZE_RESULT_SUCCESS;
    if (result != ZE_RESULT_SUCCESS) {
        free(created);
        return result;
    }
    created->times = timed ? created->times_slot->data : NULL;
    *signal = created;
    return ZE_RESULT_SUCCESS;
}

void sl_signal_make_external(struct sl_signal *signal, const struct sl_external_value *external)
{
    signal->external = *external;
    if (external->pages)
        sl_shared_pages_retain(external->pages);
}

struct sl_signal *sl_signal_retain(struct sl_signal *signal)
{
    atomic_fetch_add_explicit(&signal->references, 1, memory_order_relaxed);
    return signal;
}

void sl_signal_release(struct sl_signal *signal)
{
    if (!signal || atomic_fetch_sub(&signal->references, 1) != 1)
        return;
    /* The thread that set it may not have left yet. */
    sl_lock(&signal->lock);
    if (signal->times_slot)
        sl_times_release(signal->times_slot, signal->set_again_at);
    if (signal->external.is_eventfd)
        close(signal->external.eventfd);
    if (signal->external.pages)
        sl_shared_pages_release_after(signal->external.pages, signal->set_again_at, signal);
    else
        free(signal);
}

void sl_signal_set(struct sl_signal *signal, struct sl_point at, ze_result_t failure, struct sl_waiter **released)
{
    sl_lock(&signal->lock);
    if (!signal->is_set || !at.stream) {
        signal->set_at = at;
        signal->failure = failure;
    }
    if (at.stream)
        signal->set_again_at = at;
    signal->is_set = true;
    while (signal->waiters) {
        struct sl_waiter *waiter = signal->waiters;
        signal->waiters = waiter->next;
        *waiter = (struct sl_waiter){.next = *released, .granted = at};
        *released = waiter;
    }
    bool has_sleepers = signal->has_sleepers;
    if (has_sleepers) {
        signal->has_sleepers = false;
        signal->wakes++;
    }
    sl_unlock(&signal->lock);
    if (has_sleepers)
        sl_futex_wake(&signal->wakes, INT_MAX);
}

void sl_signal_add_and_release(void *signal)
{
    const struct sl_external_value *external = &((struct sl_signal *)signal)->external;
    if (external->is_eventfd)
        eventfd_write(external->eventfd, 1);
    else
        __atomic_fetch_add(external->value, external->increment, __ATOMIC_RELEASE);
    sl_signal_release(signal);
}

/* The descriptor may be a blocking one, and before Linux 5.12 no flag overrides that. */
static bool take_from_eventfd(int file)
{
    eventfd_t count;
    if (poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0) != 1)
        return false;
    return preadv2(file, &(struct iovec){&count, sizeof count}, 1, -1, RWF_NOWAIT) > 0 ||
           (errno != EAGAIN && eventfd_read(file, &count) == 0);
}

bool sl_signal_is_set(struct sl_signal *signal)
{
    if (signal->external.is_eventfd)
        return take_from_eventfd(signal->external.eventfd);
    if (signal->external.value)
        return __atomic_load_n(signal->external.value, __ATOMIC_ACQUIRE) >= signal->external.threshold;
    sl_lock(&signal->lock);
    bool is_set = signal->is_set;
    sl_unlock(&signal->lock);
    return is_set;
}

void sl_signal_clear(struct sl_signal *signal, struct sl_point at)
{
    sl_lock(&signal->lock);
    signal->is_set = false;
    signal->cleared_at = at;
    sl_unlock(&signal->lock);
}

static bool is_pending(struct sl_point point)
{
    return sl_point_wait(point, 0) == ZE_RESULT_NOT_READY;
}

void sl_signal_clear_from_host(struct sl_signal *signal)
{
    if (signal->external.value) {
        __atomic_store_n(signal->external.value, 0, __ATOMIC_RELEASE);
        return;
    }
    sl_lock(&signal->lock);
    signal->cleared_at = (struct sl_point){0};
    if (signal->is_set) {
        signal->is_set = is_pending(signal->set_again_at);
        signal->set_at = signal->set_again_at;
    }
    sl_unlock(&signal->lock);
}

bool sl_signal_pass(struct sl_signal *signal, struct sl_waiter *waiter)
{
    sl_lock(&signal->lock);
    bool is_set = signal->is_set;
    if (is_set) {
        waiter->granted = signal->set_at;
    } else {
        waiter->next = signal->waiters;
        signal->waiters = waiter;
    }
    sl_unlock(&signal->lock);
    return is_set;
}

bool sl_waiters_remove(struct sl_waiter **waiters, const struct sl_waiter *waiter)
{
    while (*waiters && *waiters != waiter)
        waiters = &(*waiters)->next;
    if (!*waiters)
        return false;
    *waiters = waiter->next;
    return true;
}

bool sl_signal_withdraw(struct sl_signal *signal, struct sl_waiter *waiter)
{
    sl_lock(&signal->lock);
    bool was_parked = sl_waiters_remove(&signal->waiters, waiter);
    sl_unlock(&signal->lock);
    return was_parked;
}

static ze_result_t sleep_until_set(struct sl_signal *signal, uint32_t wakes, uint64_t deadline)
{
    SL_TRY(sl_device_status(signal->device));
    uint64_t until = sl_backend.status && deadline ? SL_MIN(deadline, sl_clock_now() + STATUS_PERIOD) : deadline;
    bool in_time = sl_futex_wait(&signal->wakes, wakes, until) || until != deadline;
    return in_time ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t poll_until_set(struct sl_signal *signal, uint64_t deadline)
{
    struct sl_poll poll = {0};
    while (!sl_signal_is_set(signal)) {
        SL_TRY(sl_device_status(signal->device));
        if (!sl_poll_pause(&poll, deadline))
            return ZE_RESULT_NOT_READY;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_signal_wait(struct sl_signal *signal, uint64_t deadline)
{
    if (signal->external.value)
        return poll_until_set(signal, deadline);
    sl_lock(&signal->lock);
    uint32_t wakes = signal->wakes;
    while (!signal->is_set && !is_pending(signal->cleared_at) && signal->wakes == wakes) {
        signal->has_sleepers |= deadline != 0;
        sl_unlock(&signal->lock);
        SL_TRY(sleep_until_set(signal, wakes, deadline));
        sl_lock(&signal->lock);
    }
    struct sl_point point = signal->set_at;
    ze_result_t failure = signal->failure;
    sl_unlock(&signal->lock);
    SL_TRY(sl_point_wait(point, deadline));
    return sl_report_late_failure(failure);
}
