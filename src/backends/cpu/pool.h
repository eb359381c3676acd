/* The threads that run streams and help with their jobs.
 *
 * A worker without work is a lookout for a while, and then sleeps. While there is a lookout, a submission costs no
 * system call. A lookout leaves small work alone until it has seen it twice, since the thread that submitted it usually
 * waits for it at once, and then runs it itself. */
#pragma once

#include "backends/cpu/stream.h"

ze_result_t sl_pool_add_stream(struct sl_stream *stream);
/* Makes sure that there are at least so many workers. */
ze_result_t sl_pool_start_workers(uint32_t count);

/* The stream has a new entry, or entries that its last thread left. */
void sl_pool_announce_stream(struct sl_stream *stream);
/* The job's gate has opened. */
void sl_pool_announce_job(const struct sl_job *job);
/* Has a lookout take whatever is ready, at once. */
void sl_pool_call_lookout(void);
/* Likewise, if there is one: for a thread that will not run what it waits for. */
void sl_pool_hurry(void);

/* Whether every stream has run all that it was given. */
bool sl_pool_is_idle(void);

/* sl_backend.wait */
ze_result_t sl_pool_wait(struct sl_stream *stream, uint64_t point, uint64_t deadline);

void sl_pool_resume_after_fork(void);
