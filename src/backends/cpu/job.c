#include "backends/cpu/job.h"

#include "backends/cpu/pool.h"
#include <limits.h>

enum {
    MAX_SLICES = 64,
    /* A thread takes this fraction of what is left of a slice: few trips to the counter, and an even finish. */
    SHARE_OF_SLICE = 8,
    SHARE_OF_WHOLE = 2, /* for each thread, where all take from one slice */
};

struct sl_slice {
    _Alignas(SL_CACHE_LINE) _Atomic uint64_t next;
    uint64_t end;
};

/* Both return false if they gave way, which they do only for a `gate`. */
static bool run_slice(const struct sl_job *job, struct sl_slice *slice, void *scratch, const struct sl_gate *gate)
{
    uint64_t share = job->slice_count > 1        ? SHARE_OF_SLICE
                     : job->flags & SL_JOB_LARGE ? (uint64_t)SHARE_OF_SLICE * job->thread_count
                                                 : (uint64_t)SHARE_OF_WHOLE * job->thread_count;
    uint64_t first = atomic_load_explicit(&slice->next, memory_order_relaxed);
    while (first < slice->end) {
        if (gate && sl_pool_outranks(gate))
            return false;
        uint64_t end = first + (slice->end - first + share - 1) / share;
        if (atomic_compare_exchange_weak_explicit(&slice->next, &first, end, memory_order_relaxed,
                                                  memory_order_relaxed)) {
            job->run(job, scratch, first, end);
            first = atomic_load_explicit(&slice->next, memory_order_relaxed);
        }
    }
    return true;
}

static bool run_slices(const struct sl_job *job, const struct sl_thread *thread, const struct sl_gate *gate)
{
    uint32_t index = thread->home % job->slice_count;
    for (uint32_t i = 0; i < job->slice_count; i++) {
        if (!run_slice(job, &job->slices[index], thread->scratch, gate))
            return false;
        index = index + 1 == job->slice_count ? 0 : index + 1;
    }
    return true;
}

static void cut_into_slices(struct sl_job *job)
{
    bool has_homes = job->flags == SL_JOB_LARGE;
    job->slice_count = has_homes ? (uint32_t)SL_MIN(SL_MIN(job->thread_count, MAX_SLICES), job->unit_count) : 1;
    uint64_t size = has_homes ? job->unit_count / job->slice_count : job->unit_count;
    uint64_t longer_slices = job->unit_count - size * job->slice_count;
    uint64_t end = 0;
    for (uint32_t i = 0; i < job->slice_count; i++) {
        atomic_init(&job->slices[i].next, end);
        end += size + (i < longer_slices);
        job->slices[i].end = end;
    }
}

static void open_gate(struct sl_gate *gate, const struct sl_job *job)
{
    uint32_t serial = (atomic_load_explicit(&gate->word, memory_order_relaxed) >> SL_GATE_SERIAL_SHIFT) + 1;
    gate->job = job;
    gate->word = serial << SL_GATE_SERIAL_SHIFT | SL_GATE_OPEN | (job->flags & SL_JOB_LARGE ? SL_GATE_LARGE : 0) |
                 (job->flags & SL_JOB_TOGETHER ? SL_GATE_TOGETHER : 0);
}

static void close_gate_and_wait(struct sl_gate *gate)
{
    uint32_t word = atomic_fetch_and(&gate->word, ~(uint32_t)SL_GATE_OPEN);
    struct sl_spin spin = {0};
    for (; word & SL_GATE_HELPERS; word = gate->word) {
        if (sl_spin_once(&spin))
            continue;
        word = atomic_fetch_or(&gate->word, SL_GATE_OWNER_SLEEPS) | SL_GATE_OWNER_SLEEPS;
        if (word & SL_GATE_HELPERS)
            sl_futex_wait(&gate->word, word, SL_FOREVER);
    }
}

static void tell_waiters(struct sl_turns *turns)
{
    turns->changes++;
    if (turns->waiters)
        sl_futex_wake(&turns->changes, INT_MAX);
}

static void help_holder(struct sl_gate *holder, struct sl_thread *thread)
{
    if (!sl_gate_enter(holder))
        return;
    if (holder->job->flags & SL_JOB_TOGETHER) /* else its turn is over, and this is a later job */
        sl_gate_help(holder, thread, false);
    sl_gate_leave(holder);
}

/* Those that wait help the holder, for they may be all the threads that there are. */
static void take_turn(struct sl_gate *gate, struct sl_thread *thread)
{
    struct sl_turns *turns = &gate->device->turns;
    for (;;) {
        uint32_t changes = turns->changes;
        struct sl_gate *holder = NULL;
        if (atomic_compare_exchange_strong(&turns->holder, &holder, gate))
            return;
        help_holder(holder, thread);
        turns->waiters++;
        sl_futex_wait(&turns->changes, changes, SL_FOREVER);
        turns->waiters--;
    }
}

void sl_job_run(struct sl_job *job, struct sl_gate *gate, struct sl_thread *thread)
{
    job->thread_count = sl_gate_capacity(gate, job->flags & SL_JOB_TOGETHER);
    if (job->unit_count == 1 || job->flags & SL_JOB_ALONE || job->thread_count == 1) {
        job->run(job, thread->scratch, 0, job->unit_count);
        return;
    }
    struct sl_slice slices[MAX_SLICES];
    job->slices = slices;
    cut_into_slices(job);
    struct sl_turns *turns = job->flags & SL_JOB_TOGETHER ? &gate->device->turns : NULL;
    if (turns)
        take_turn(gate, thread);
    open_gate(gate, job);
    if (turns)
        tell_waiters(turns);
    sl_pool_announce_job(gate->device->pool, job);
    run_slices(job, thread, NULL);
    close_gate_and_wait(gate);
    job->slices = NULL;
    if (turns) {
        turns->holder = NULL;
        tell_waiters(turns);
    }
}

bool sl_gate_enter(struct sl_gate *gate)
{
    uint32_t word = gate->word;
    while (sl_gate_has_room(gate, word))
        if (atomic_compare_exchange_weak(&gate->word, &word, word + 1))
            return true;
    return false;
}

void sl_gate_help(struct sl_gate *gate, struct sl_thread *thread, bool may_give_way)
{
    if (!sl_thread_reserve_scratch(thread, gate->job->scratch_bytes))
        return;
    bool is_all_taken =
        run_slices(gate->job, thread, may_give_way && !(gate->job->flags & SL_JOB_TOGETHER) ? gate : NULL);
    if (is_all_taken)
        atomic_fetch_and(&gate->word, ~(uint32_t)SL_GATE_OPEN);
}

void sl_gate_leave(struct sl_gate *gate)
{
    uint32_t word = atomic_fetch_sub(&gate->word, 1);
    if (word & SL_GATE_OWNER_SLEEPS && (word & SL_GATE_HELPERS) == 1)
        sl_futex_wake(&gate->word, 1);
}
