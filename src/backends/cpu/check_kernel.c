/* Judges what a kernel is about to do: see program/check_abi.h. One thread runs a whole group, so the state is its own.
 */
#include "backends/cpu/check.h"

#include "program/check_abi.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { TEXT_SIZE = 512, LARGEST_VALUE = 128 };

struct touch {
    uint64_t interval; /* 0 for none */
    const char *place;
    uint32_t item;
    uint32_t sub_group_barriers; /* that the item had passed */
    bool is_atomic;
    int16_t byte; /* that it stores; negative if that is not known */
};

/* For one byte of local memory: its last write, and reads by two different work-items. */
struct history {
    struct touch write, reads[2];
};

struct item {
    uint64_t interval; /* between two barriers of a group; no two have the same number */
    uint32_t sub_group;
    uint32_t sub_group_barriers;
};

static _Thread_local struct group {
    const struct sl_command *command;
    const struct sl_cpu_grid *grid;
    uint64_t number;
    uint32_t item_count;
    struct item *items;
    const char *scratch;
    uint64_t scratch_bytes;
    struct history *histories; /* for each byte of the scratch; only those of local memory are touched */
    /* The barrier that the work-items are arriving at. */
    const char *barrier;
    uint32_t first_arrival, arrivals;
    bool has_diverged;
    uintptr_t valid_page; /* the last one of the system's that was found mapped */
} *current;

static void name_item(uint32_t item, char *text, size_t room)
{
    const struct sl_cpu_grid *grid = current->grid;
    uint64_t group = current->number;
    uint64_t ids[3];
    for (int i = 0; i < 3; i++) {
        ids[i] =
            grid->global_offset[i] + group % grid->group_count[i] * grid->group_size[i] + item % grid->group_size[i];
        group /= grid->group_count[i];
        item /= grid->group_size[i];
    }
    snprintf(text, room, "work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", ids[0], ids[1], ids[2]);
}

static const char *at(const char *place)
{
    return *place ? " at " : "";
}

SL_PRINTF(4, 5) static void report(const char *fault, const char *place, uint32_t item, const char *format, ...)
{
    if (!sl_check_is_new(place))
        return;
    char who[TEXT_SIZE];
    char what[TEXT_SIZE];
    name_item(item, who, sizeof who);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    sl_check_report("%s: kernel %.400s%s%s: %s %s", fault, current->command->launch.kernel->name, at(place), place, who,
                    what);
}

/* ---- Bounds */

struct access {
    const struct sl_access_site *site;
    char *address;
    uint64_t size;
    uint32_t item;
};

static const char *verb_of(const struct access *a)
{
    return a->site->flags & SL_ACCESS_WRITES ? "writes" : "reads";
}

/* A faulty load gives zeros and a faulty store is dropped, so that the program goes on. */
static void *refuse(const struct access *a, const char *fault, const char *where)
{
    static _Thread_local _Alignas(LARGEST_VALUE) char nowhere[LARGEST_VALUE];
    report(fault, a->site->place, a->item, "%s %s", verb_of(a), where);
    return a->site->flags & SL_ACCESS_BLOCK ? NULL : memset(nowhere, 0, sizeof nowhere);
}

/* An argument reaches to the next one, which may leave some padding unchecked. */
static uint64_t size_of_local_argument(uint64_t offset)
{
    const struct sl_kernel_info *kernel = current->command->launch.kernel;
    uint64_t end = current->grid->dynamic_local_bytes;
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        uint64_t other = 0;
        if (kernel->arguments[i].kind == SL_ARGUMENT_LOCAL)
            memcpy(&other, (const char *)current->command->payload + kernel->arguments[i].offset, sizeof other);
        if (other > offset)
            end = SL_MIN(end, other);
    }
    return end - offset;
}

static void *check_in_object(const struct access *a, const char *start, uint64_t size)
{
    static const char *const names[] = {[SL_ORIGIN_PRIVATE] = "a private variable",
                                        [SL_ORIGIN_LOCAL] = "a local variable",
                                        [SL_ORIGIN_CONSTANT] = "a constant",
                                        [SL_ORIGIN_LOCAL_ARGUMENT] = "a local argument"};
    if (a->site->origin_kind == SL_ORIGIN_LOCAL_ARGUMENT)
        size = size_of_local_argument(size);
    if (sl_check_lies_within(start, size, a->address, a->size))
        return a->address;
    char where[TEXT_SIZE];
    sl_check_describe_offset(names[a->site->origin_kind], size, (int64_t)((uintptr_t)a->address - (uintptr_t)start),
                             a->size, where, sizeof where);
    return refuse(a, "out of bounds", where);
}

/* Kernels may use the system's memory too, of which only its pages are known. */
static void *check_is_mapped(const struct access *a)
{
    uintptr_t page = (uintptr_t)a->address & ~(sl_cpu.page_size - 1);
    if (page && (page == current->valid_page || msync(a->address - ((uintptr_t)a->address - page), 1, MS_ASYNC) == 0)) {
        current->valid_page = page;
        return a->address;
    }
    char where[TEXT_SIZE];
    snprintf(where, sizeof where, "%" PRIu64 " bytes at %#" PRIxPTR ", where there is no memory", a->size,
             (uintptr_t)a->address);
    return refuse(a, "out of bounds", where);
}

static void *check_in_allocation(const struct access *a, const void *origin)
{
    struct sl_checked_block block;
    bool has_origin = sl_check_find_block(origin, &block) && sl_check_lies_within(block.start, block.size, origin, 0);
    if (!has_origin && sl_check_lies_within(current->scratch, current->scratch_bytes, a->address, a->size))
        return a->address;
    if (!has_origin && !sl_check_find_block(a->address, &block))
        return check_is_mapped(a);
    if (!block.is_freed && sl_check_lies_within(block.start, block.size, a->address, a->size))
        return block.alias + (a->address - block.start);
    char where[TEXT_SIZE];
    sl_check_describe(&block, a->address, a->size, where, sizeof where);
    return refuse(a, block.is_freed ? "use after free" : "out of bounds", where);
}

/* ---- Races on local memory */

static bool races(const struct touch *now, const struct touch *before)
{
    if (before->interval != now->interval || before->item == now->item || (before->is_atomic && now->is_atomic))
        return false;
    return current->items[before->item].sub_group != current->items[now->item].sub_group ||
           before->sub_group_barriers == now->sub_group_barriers;
}

static void report_race(const struct access *a, const struct touch *before, const char *what)
{
    char other[TEXT_SIZE];
    name_item(before->item, other, sizeof other);
    report("race", a->site->place, a->item, "%s local memory that %s %s%s%s, with no barrier between them", verb_of(a),
           other, what, at(before->place), before->place);
}

/* Stores of one value do not conflict, nor does a store that changes nothing with earlier reads. */
static void check_race(const struct access *a, uint64_t value)
{
    const struct item *item = &current->items[a->item];
    unsigned flags = a->site->flags;
    struct touch now = {item->interval,           a->site->place,           a->item,
                        item->sub_group_barriers, flags & SL_ACCESS_ATOMIC, -1};
    bool writes = flags & SL_ACCESS_WRITES;
    for (uint64_t i = 0; i < a->size; i++, value >>= 8) {
        struct history *history = &current->histories[a->address + i - current->scratch];
        if (flags & SL_ACCESS_HAS_VALUE)
            now.byte = (uint8_t)value;
        if ((now.byte < 0 || now.byte != history->write.byte) && races(&now, &history->write))
            report_race(a, &history->write, "wrote");
        for (int j = 0; writes && now.byte != (uint8_t)a->address[i] && j < 2; j++)
            if (races(&now, &history->reads[j]))
                report_race(a, &history->reads[j], "read");
        bool is_second_reader = history->reads[0].interval == now.interval && history->reads[0].item != now.item;
        *(writes ? &history->write : &history->reads[is_second_reader]) = now;
    }
}

void *sl_host_check_access(const struct sl_access_site *site, void *address, uint64_t size, const void *origin,
                           uint64_t origin_size, uint64_t value, uint32_t item, uint32_t is_local)
{
    struct access a = {site, address, size, item};
    if (!size)
        return address;
    void *checked = site->origin_kind == SL_ORIGIN_POINTER ? check_in_allocation(&a, origin)
                                                           : check_in_object(&a, origin, origin_size);
    if (is_local && checked == address && current->histories && !current->has_diverged &&
        sl_check_lies_within(current->scratch, current->scratch_bytes, address, size))
        check_race(&a, value);
    return checked;
}

/* ---- Barriers */

static void report_divergence(const char *place, uint32_t item)
{
    struct group *group = current;
    bool first_waits = group->barrier != NULL;
    const char *elsewhere = first_waits ? place : NULL;
    char other[TEXT_SIZE];
    name_item(first_waits ? item : group->first_arrival, other, sizeof other);
    report("barrier divergence", first_waits ? group->barrier : place, first_waits ? group->first_arrival : item,
           "waits at a barrier, but %s %s%s%s", other, elsewhere ? "waits at another" : "ends without reaching it",
           elsewhere ? at(elsewhere) : "", elsewhere ? elsewhere : "");
    group->has_diverged = true;
}

void sl_host_check_barrier(const char *place, uint32_t item)
{
    struct group *group = current;
    if (!group->items || group->has_diverged)
        return;
    if (!group->arrivals) {
        group->barrier = place;
        group->first_arrival = item;
    } else if (place != group->barrier) {
        report_divergence(place, item);
    }
    group->items[item].interval++;
    group->arrivals = (group->arrivals + 1) % group->item_count;
}

void sl_host_check_sub_group_barrier(uint32_t sub_group, uint32_t item)
{
    if (!current->items)
        return;
    current->items[item].sub_group = sub_group;
    current->items[item].sub_group_barriers++;
}

static void start_group(struct group *group, uint64_t number)
{
    uint64_t interval = 0;
    for (uint32_t i = 0; group->items && i < group->item_count; i++)
        interval = SL_MAX(interval, group->items[i].interval);
    for (uint32_t i = 0; group->items && i < group->item_count; i++)
        group->items[i] = (struct item){.interval = interval + 1};
    group->number = number;
    group->arrivals = 0;
    group->has_diverged = false;
}

void sl_check_run_groups(const struct sl_command *command, sl_cpu_entry *entry, const struct sl_cpu_grid *grid,
                         void *scratch, uint64_t scratch_bytes, uint64_t first, uint64_t end)
{
    struct group group = {.command = command,
                          .grid = grid,
                          .scratch = scratch,
                          .scratch_bytes = scratch_bytes,
                          .item_count = grid->group_size[0] * grid->group_size[1] * grid->group_size[2]};
    group.items = calloc(group.item_count, sizeof *group.items);
    size_t history_bytes = scratch_bytes * sizeof *group.histories;
    void *histories =
        mmap(NULL, history_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    group.histories = group.items && histories != MAP_FAILED ? histories : NULL;
    if (!group.histories && sl_check_is_new(command->launch.kernel))
        sl_check_report("kernel %s is not checked in full: there is no memory for it", command->launch.kernel->name);

    current = &group;
    for (uint64_t number = first; number < end; number++) {
        start_group(&group, number);
        entry(grid, command->payload, scratch, number, number + 1);
    }
    current = NULL;
    free(group.items);
    if (histories != MAP_FAILED)
        munmap(histories, history_bytes);
}
