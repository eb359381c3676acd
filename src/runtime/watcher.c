#include "runtime/watcher.h"

#include "device/thread.h"
#include "runtime/timeline.h"

/* Nanoseconds. A pause grows by an eighth each time, so it stays a small part of the time waited. */
enum { SHORTEST_PAUSE = 20000, LONGEST_PAUSE = 2000000 };

static struct {
    struct sl_lock lock;
    struct sl_waiter *waiters;
    atomic_bool is_running;
    _Atomic uint32_t arrivals;
} watcher;

static bool pause_unless_changed(struct sl_poll *poll, _Atomic uint32_t *word, uint32_t seen, uint64_t deadline)
{
    if (deadline == 0 || sl_clock_now() >= deadline)
        return false;
    if (!sl_spin_once(&poll->spin)) {
        poll->pause = SL_MIN(SL_MAX(poll->pause + poll->pause / 8, SHORTEST_PAUSE), LONGEST_PAUSE);
        sl_futex_nap(word, seen, poll->pause, deadline);
    }
    return true;
}

bool sl_poll_pause(struct sl_poll *poll, uint64_t deadline)
{
    _Atomic uint32_t constant = 0;
    return pause_unless_changed(poll, &constant, 0, deadline);
}

bool sl_watched_wait_is_over(const struct sl_waiter *waiter)
{
    ze_result_t earlier_work = sl_point_wait(waiter->granted, 0);
    return earlier_work == ZE_RESULT_SUCCESS ? sl_signal_is_set(waiter->watched) : earlier_work != ZE_RESULT_NOT_READY;
}

/* Takes the waiters whose wait is over. False if there are none at all. */
static bool collect(struct sl_waiter **released)
{
    sl_lock(&watcher.lock);
    bool has_waiters = watcher.waiters;
    for (struct sl_waiter **link = &watcher.waiters; *link;) {
        struct sl_waiter *waiter = *link;
        if (sl_watched_wait_is_over(waiter)) {
            *link = waiter->next;
            waiter->next = *released;
            *released = waiter;
        } else {
            link = &waiter->next;
        }
    }
    sl_unlock(&watcher.lock);
    return has_waiters;
}

static void *watch(void *unused)
{
    struct sl_poll poll = {0};
    for (;;) {
        uint32_t arrivals = watcher.arrivals;
        struct sl_waiter *released = NULL;
        bool has_waiters = collect(&released);
        sl_timelines_resume(released);
        if (has_waiters)
            pause_unless_changed(&poll, &watcher.arrivals, arrivals, SL_FOREVER);
        else
            sl_futex_wait(&watcher.arrivals, arrivals, SL_FOREVER);
        if (released || watcher.arrivals != arrivals)
            poll = (struct sl_poll){0};
    }
    return NULL;
}

ze_result_t sl_watcher_start(void)
{
    if (!watcher.is_running) {
        sl_lock(&watcher.lock);
        watcher.is_running = watcher.is_running || sl_start_thread(watch, NULL);
        sl_unlock(&watcher.lock);
    }
    return watcher.is_running ? ZE_RESULT_SUCCESS : sl_out_of_memory("a thread that watches shared events");
}

void sl_watcher_add(struct sl_waiter *waiter)
{
    sl_lock(&watcher.lock);
    waiter->next = watcher.waiters;
    watcher.waiters = waiter;
    sl_unlock(&watcher.lock);
    watcher.arrivals++;
    sl_futex_wake(&watcher.arrivals, 1);
}

bool sl_watcher_withdraw(struct sl_waiter *waiter)
{
    sl_lock(&watcher.lock);
    bool was_there = sl_waiters_remove(&watcher.waiters, waiter);
    sl_unlock(&watcher.lock);
    return was_there;
}

void sl_watcher_resume_after_fork(void)
{
    watcher.waiters = NULL;
    watcher.is_running = false;
}
