#include "backends/cpu/stream.h"

#include "backends/cpu/check.h"
#include "backends/cpu/launch.h"
#include "backends/cpu/pool.h"
#include "backends/cpu/transfer.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 4096, MAX_SPARE_BLOCKS = 64, ENTRY_ALIGNMENT = 16 };
#define NO_POINT UINT64_MAX

enum entry_kind { ENTRY_COMMAND, ENTRY_BATCH, ENTRY_DEPENDENCY, ENTRY_END_OF_BLOCK };

/* A command's payload follows it. */
struct entry {
    _Alignas(ENTRY_ALIGNMENT) enum entry_kind kind;
    uint32_t size;
    union {
        struct sl_command command;
        struct {
            const struct sl_command *commands;
            uint32_t count;
        } batch;
        struct {
            struct sl_stream *stream;
            uint64_t point;
        } dependency;
    };
};

struct sl_block {
    struct sl_block *next;
    size_t size;
    _Alignas(ENTRY_ALIGNMENT) char bytes[];
};

/* ---- Blocks */

static struct sl_block *take_block(struct sl_stream *stream, size_t size)
{
    /* Only the thread that submits takes spare blocks, so the first cannot leave and return meanwhile. */
    struct sl_block *block = size <= BLOCK_BYTES ? stream->spare_blocks : NULL;
    while (block && !atomic_compare_exchange_weak(&stream->spare_blocks, &block, block->next)) {
    }
    if (block) {
        stream->spare_count--;
        return block;
    }
    size = SL_MAX(size, BLOCK_BYTES);
    block = malloc(sizeof *block + size);
    if (block)
        block->size = size;
    return block;
}

static void retire_block(struct sl_stream *stream, struct sl_block *block)
{
    if (block->size > BLOCK_BYTES || stream->spare_count >= MAX_SPARE_BLOCKS) {
        free(block);
        return;
    }
    stream->spare_count++;
    block->next = stream->spare_blocks;
    while (!atomic_compare_exchange_weak(&stream->spare_blocks, &block->next, block)) {
    }
}

/* ---- Submitting */

ze_result_t sl_stream_create(struct sl_backend_device *device, uint32_t queue_group,
                             ze_command_queue_priority_t priority, struct sl_stream **stream)
{
    (void)queue_group;
    uint32_t rank = priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW    ? 0
                    : priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH ? 2
                                                                          : 1;
    struct sl_stream *created = aligned_alloc(SL_CACHE_LINE, sizeof *created);
    if (!created)
        return sl_out_of_memory("a queue");
    *created = (struct sl_stream){.gate = {.rank = rank, .device = sl_cpu_device_of(device)},
                                  .wanted_by_host = NO_POINT,
                                  .wanted_by_streams = NO_POINT};
    created->read_block = created->write_block = take_block(created, BLOCK_BYTES);
    ze_result_t result = created->write_block ? sl_pool_add_stream(created) : sl_out_of_memory("a queue");
    if (result != ZE_RESULT_SUCCESS) {
        free(created->write_block);
        free(created);
        return result;
    }
    *stream = created;
    return ZE_RESULT_SUCCESS;
}

/* Every block keeps room for the entry that ends it. */
static struct entry *add_entry(struct sl_stream *stream, enum entry_kind kind, size_t payload_size)
{
    size_t size = sizeof(struct entry) + sl_align_up(payload_size, ENTRY_ALIGNMENT);
    struct entry *entry = (struct entry *)(stream->write_block->bytes + stream->write_offset);
    if (stream->write_offset + size + sizeof *entry > stream->write_block->size) {
        struct sl_block *block = take_block(stream, size + sizeof *entry);
        if (!block)
            return NULL;
        entry->kind = ENTRY_END_OF_BLOCK;
        stream->write_block->next = block;
        stream->write_block = block;
        stream->write_offset = 0;
        entry = (struct entry *)block->bytes;
    }
    stream->write_offset += size;
    entry->kind = kind;
    entry->size = (uint32_t)size;
    return entry;
}

static ze_result_t publish(struct sl_stream *stream)
{
    stream->submitted++;
    sl_pool_announce_stream(stream);
    return ZE_RESULT_SUCCESS;
}

/* Whether the thread that submits the command has dealt with it. */
static bool run_at_once(const struct sl_stream *stream, const struct sl_command *command)
{
    if (command->kind == SL_COMMAND_PREFETCH || command->kind == SL_COMMAND_ADVISE)
        return true;
    if (command->kind == SL_COMMAND_LAUNCH || sl_cpu.checks || !sl_transfer_is_tiny(command) ||
        stream->completed != stream->submitted)
        return false;
    sl_transfer_run(command, NULL, NULL);
    return true;
}

ze_result_t sl_stream_submit(struct sl_stream *stream, const struct sl_command *command)
{
    if (run_at_once(stream, command))
        return ZE_RESULT_SUCCESS;
    struct entry *entry = add_entry(stream, ENTRY_COMMAND, command->payload_size);
    if (!entry)
        return sl_out_of_memory("a command");
    entry->command = *command;
    entry->command.payload = entry + 1;
    if (command->payload_size)
        memcpy(entry + 1, command->payload, command->payload_size);
    return publish(stream);
}

ze_result_t sl_stream_submit_batch(struct sl_stream *stream, struct sl_batch *batch)
{
    if (batch->count == 1 && run_at_once(stream, batch->commands))
        return ZE_RESULT_SUCCESS;
    struct entry *entry = add_entry(stream, ENTRY_BATCH, 0);
    if (!entry)
        return sl_out_of_memory("a command");
    entry->batch.commands = batch->commands;
    entry->batch.count = batch->count;
    atomic_store_explicit(&batch->prepared, stream, memory_order_relaxed);
    atomic_store_explicit(&batch->point, stream->submitted + 1, memory_order_relaxed);
    return publish(stream);
}

void sl_stream_release_batch(struct sl_batch *batch)
{
    struct sl_stream *stream = batch->prepared;
    /* After submissions to two streams at once, the point may be the other's. */
    uint64_t point = SL_MIN(batch->point, stream->submitted);
    if (stream->completed < point)
        sl_pool_wait(stream, point, SL_FOREVER);
}

ze_result_t sl_stream_depend(struct sl_stream *stream, struct sl_stream *other, uint64_t point)
{
    if (other->completed >= point)
        return ZE_RESULT_SUCCESS;
    struct entry *entry = add_entry(stream, ENTRY_DEPENDENCY, 0);
    if (!entry)
        return sl_out_of_memory("a wait");
    entry->dependency.stream = other;
    entry->dependency.point = point;
    return publish(stream);
}

ze_result_t sl_stream_mark(struct sl_stream *stream, uint64_t *point)
{
    *point = atomic_load_explicit(&stream->submitted, memory_order_relaxed);
    return ZE_RESULT_SUCCESS;
}

/* ---- Waiting. Whoever wants a later point than the first is told too early, and asks again. */

static bool reached_or_wanted(struct sl_stream *stream, _Atomic uint64_t *wanted, uint64_t point)
{
    if (stream->completed >= point)
        return true;
    uint64_t first = *wanted;
    while (point < first && !atomic_compare_exchange_weak(wanted, &first, point)) {
    }
    return stream->completed >= point;
}

void sl_stream_sleep(struct sl_stream *stream, uint64_t point, uint64_t deadline)
{
    uint32_t wakes = stream->wakes;
    if (!reached_or_wanted(stream, &stream->wanted_by_host, point))
        sl_futex_wait(&stream->wakes, wakes, deadline);
}

static void complete(struct sl_stream *stream, uint64_t point)
{
    stream->completed = point;
    if (point >= stream->wanted_by_host) {
        stream->wanted_by_host = NO_POINT;
        stream->wakes++;
        sl_futex_wake(&stream->wakes, INT_MAX);
    }
    if (point >= stream->wanted_by_streams) {
        stream->wanted_by_streams = NO_POINT;
        sl_pools_call_lookouts();
    }
}

/* ---- Running */

bool sl_stream_is_ready(struct sl_stream *stream)
{
    if (stream->is_claimed || stream->completed >= stream->submitted)
        return false;
    struct sl_stream *other = stream->blocked_on;
    return !other || reached_or_wanted(other, &other->wanted_by_streams, stream->blocked_until);
}

bool sl_stream_claim(struct sl_stream *stream)
{
    return !atomic_exchange(&stream->is_claimed, true);
}

static void run_command(struct sl_stream *stream, const struct sl_command *command, struct sl_thread *thread)
{
    struct sl_command translated;
    if (sl_cpu.checks) {
        translated = *command;
        command = &translated;
        if (!sl_check_translate(&translated))
            return;
    }
    switch (command->kind) {
    case SL_COMMAND_LAUNCH: sl_launch_run(command, &stream->gate, thread); break;
    case SL_COMMAND_COPY:
    case SL_COMMAND_FILL: sl_transfer_run(command, &stream->gate, thread); break;
    case SL_COMMAND_TIMESTAMP: __atomic_store_n(command->store.address, sl_clock_raw(), __ATOMIC_RELEASE); break;
    case SL_COMMAND_STORE: __atomic_store_n(command->store.address, command->store.value, __ATOMIC_RELEASE); break;
    case SL_COMMAND_HOST_FUNCTION:
        command->host_function.function(command->host_function.data);
        sl_float_mode_enter(); /* which it may have left */
        break;
    case SL_COMMAND_PREFETCH:
    case SL_COMMAND_ADVISE: break;
    }
}

static const struct entry *next_entry(struct sl_stream *stream)
{
    struct sl_block *block = stream->read_block;
    const struct entry *entry = (const struct entry *)(block->bytes + stream->read_offset);
    if (entry->kind != ENTRY_END_OF_BLOCK)
        return entry;
    stream->read_block = block->next;
    stream->read_offset = 0;
    retire_block(stream, block);
    return (const struct entry *)stream->read_block->bytes;
}

/* False if the entry has to wait for another stream. */
static bool run_entry(struct sl_stream *stream, const struct entry *entry, struct sl_thread *thread)
{
    if (entry->kind == ENTRY_DEPENDENCY) {
        bool is_met = entry->dependency.stream->completed >= entry->dependency.point;
        stream->blocked_until = entry->dependency.point;
        stream->blocked_on = is_met ? NULL : entry->dependency.stream;
        return is_met;
    }
    const struct sl_command *commands = entry->kind == ENTRY_BATCH ? entry->batch.commands : &entry->command;
    uint32_t count = entry->kind == ENTRY_BATCH ? entry->batch.count : 1;
    for (uint32_t i = 0; i < count; i++)
        run_command(stream, &commands[i], thread);
    return true;
}

void sl_stream_run(struct sl_stream *stream, uint64_t point, struct sl_thread *thread)
{
    uint64_t done = atomic_load_explicit(&stream->completed, memory_order_relaxed);
    while (done < point && done < stream->submitted) {
        const struct entry *entry = next_entry(stream);
        if (!run_entry(stream, entry, thread))
            break;
        stream->read_offset += entry->size;
        complete(stream, ++done);
    }
    stream->is_claimed = false;
}

void sl_stream_resume_after_fork(struct sl_stream *stream)
{
    stream->read_block = stream->write_block;
    stream->read_offset = stream->write_offset;
    stream->completed = stream->submitted;
    stream->is_claimed = false;
    stream->gate.word = 0;
    stream->blocked_on = NULL;
}
