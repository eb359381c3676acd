/* Judges how a group's work-items work together: its barriers, and races on its local memory. */
#include "backends/cpu/check_group.h"

#include "base/demangle.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { TEXT_SIZE = 128 };

struct touch {
    uint64_t interval; /* 0 for none */
    const char *place;
    uint32_t item;
    uint32_t sub_group_barriers; /* that the item had passed */
    bool is_atomic;
    int16_t byte; /* that it stores; negative if that is not known */
};

/* For one byte of local memory: the last writes, and the last reads, of two different work-items. */
struct sl_byte_history {
    struct touch writes[2], reads[2];
};

struct sl_checked_item {
    uint64_t interval; /* between two barriers of a group; no two have the same number */
    uint32_t sub_group;
    uint32_t sub_group_barriers;
};

_Thread_local struct sl_checked_group *sl_checked_group;

static void name_item(uint32_t item, char *text, size_t room)
{
    const struct sl_cpu_grid *grid = sl_checked_group->grid;
    uint64_t group = sl_checked_group->number;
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

bool sl_check_is_new_in_kernel(const char *fault, const char *verb, const char *place)
{
    const char *kernel = sl_checked_group->command->launch.kernel->name;
    return sl_check_is_new((const char *[]){fault, verb, kernel, place, NULL}, *place ? NULL : place);
}

void sl_check_report_item(const char *fault, const char *place, uint32_t item, const char *format, ...)
{
    char kernel[SL_CHECK_TEXT_SIZE / 2];
    char who[TEXT_SIZE];
    char what[2 * SL_CHECK_TEXT_SIZE];
    sl_readable_kernel_name(sl_checked_group->command->launch.kernel->name, kernel, sizeof kernel);
    name_item(item, who, sizeof who);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    sl_check_report("%s: kernel %s%s%s: %s %s", fault, kernel, at(place), place, who, what);
}

/* ---- Races on local memory */

static bool races(const struct sl_checked_group *group, const struct touch *now, const struct touch *before)
{
    if (before->interval != now->interval || before->item == now->item || (before->is_atomic && now->is_atomic))
        return false;
    return group->items[before->item].sub_group != group->items[now->item].sub_group ||
           before->sub_group_barriers == now->sub_group_barriers;
}

static void report_race(const struct sl_access *a, const struct touch *before, const char *what)
{
    if (!sl_check_is_new_in_kernel("race", sl_verb_of(a), a->site->place))
        return;
    char other[TEXT_SIZE];
    char object[SL_CHECK_TEXT_SIZE];
    name_item(before->item, other, sizeof other);
    sl_check_describe_local(a, object, sizeof object);
    sl_check_report_item("race", a->site->place, a->item, "%s %s, which %s %s%s%s, with no barrier between them",
                         sl_verb_of(a), object, other, what, at(before->place), before->place);
}

/* Stores of one value do not conflict, nor does a store that changes nothing with earlier reads. */
void sl_check_race(const struct sl_access *a, uint64_t value)
{
    struct sl_checked_group *group = sl_checked_group;
    if (!group->histories || group->has_diverged)
        return;
    const struct sl_checked_item *item = &group->items[a->item];
    unsigned flags = a->site->flags;
    struct touch now = {item->interval,           a->site->place,           a->item,
                        item->sub_group_barriers, flags & SL_ACCESS_ATOMIC, -1};
    bool writes = flags & SL_ACCESS_WRITES;
    for (uint64_t i = 0; i < a->size; i++, value >>= 8) {
        struct sl_byte_history *history = &group->histories[a->address + i - group->scratch];
        if (flags & SL_ACCESS_HAS_VALUE)
            now.byte = (uint8_t)value;
        for (int j = 0; j < 2; j++) {
            if ((now.byte < 0 || now.byte != history->writes[j].byte) && races(group, &now, &history->writes[j]))
                report_race(a, &history->writes[j], "wrote");
            if (writes && now.byte != (uint8_t)a->address[i] && races(group, &now, &history->reads[j]))
                report_race(a, &history->reads[j], "read");
        }
        struct touch *pair = writes ? history->writes : history->reads;
        pair[pair[0].interval == now.interval && pair[0].item != now.item] = now;
    }
}

/* ---- Barriers */

static void report_divergence(const char *place, uint32_t item)
{
    struct sl_checked_group *group = sl_checked_group;
    bool first_waits = group->barrier != NULL;
    const char *elsewhere = first_waits ? place : NULL;
    const char *waits_at = first_waits ? group->barrier : place;
    group->has_diverged = true;
    if (!sl_check_is_new_in_kernel("barrier divergence", "", waits_at))
        return;
    char other[TEXT_SIZE];
    name_item(first_waits ? item : group->first_arrival, other, sizeof other);
    sl_check_report_item("barrier divergence", waits_at, first_waits ? group->first_arrival : item,
                         "waits at a barrier, but %s %s%s%s", other,
                         elsewhere ? "waits at another" : "ends without reaching it", elsewhere ? at(elsewhere) : "",
                         elsewhere ? elsewhere : "");
}

void sl_host_check_barrier(const char *place, uint32_t item)
{
    struct sl_checked_group *group = sl_checked_group;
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
    if (!sl_checked_group->items)
        return;
    sl_checked_group->items[item].sub_group = sub_group;
    sl_checked_group->items[item].sub_group_barriers++;
}

static void start_group(struct sl_checked_group *group, uint64_t number)
{
    uint64_t interval = 0;
    for (uint32_t i = 0; group->items && i < group->item_count; i++)
        interval = SL_MAX(interval, group->items[i].interval);
    for (uint32_t i = 0; group->items && i < group->item_count; i++)
        group->items[i] = (struct sl_checked_item){.interval = interval + 1};
    group->number = number;
    group->arrivals = 0;
    group->has_diverged = false;
}

void sl_check_run_groups(const struct sl_command *command, sl_cpu_entry *entry, const struct sl_cpu_grid *grid,
                         void *scratch, uint64_t scratch_bytes, uint64_t first, uint64_t end)
{
    struct sl_checked_group group = {.command = command,
                                     .grid = grid,
                                     .scratch = scratch,
                                     .scratch_bytes = scratch_bytes,
                                     .item_count = grid->group_size[0] * grid->group_size[1] * grid->group_size[2]};
    group.items = calloc(group.item_count, sizeof *group.items);
    size_t history_bytes = scratch_bytes * sizeof *group.histories;
    void *histories =
        mmap(NULL, history_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    group.histories = group.items && histories != MAP_FAILED ? histories : NULL;
    if (!group.histories && sl_check_is_new((const char *[]){command->launch.kernel->name, NULL}, NULL))
        sl_check_report("kernel %s is not checked in full: there is no memory for it", command->launch.kernel->name);

    sl_checked_group = &group;
    for (uint64_t number = first; number < end; number++) {
        start_group(&group, number);
        entry(grid, command->payload, scratch, number, number + 1);
    }
    sl_checked_group = NULL;
    free(group.items);
    sl_arena_finish(&group.arena);
    if (histories != MAP_FAILED)
        munmap(histories, history_bytes);
}
