/* Nobody tells the driver when another process or the application changes a value in memory. So one thread polls for
 * the timelines that wait for such a value, and sleeps when there are none. */
#pragma once

#include "runtime/signal.h"

/* Whether the waiter's signal is set, and the work that came before its wait has run: that work may reset it. */
bool sl_watched_wait_is_over(const struct sl_waiter *waiter);
/* Before a wait is queued: by the time that it is reached, there may be no caller to tell of a failure. */
ze_result_t sl_watcher_start(void);
/* Has the timeline resumed once its wait is over. */
void sl_watcher_add(struct sl_waiter *waiter);
/* False if its wait is over already, so that it is about to be resumed. */
bool sl_watcher_withdraw(struct sl_waiter *waiter);
void sl_watcher_resume_after_fork(void);

/* The pauses of a poll, which grow with its length. A zeroed one has not begun. */
struct sl_poll {
    struct sl_spin spin;
    uint64_t pause;
};

/* False once the deadline has passed. */
bool sl_poll_pause(struct sl_poll *poll, uint64_t deadline);
