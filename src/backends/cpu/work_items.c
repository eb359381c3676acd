/* Runs a kernel that was compiled for a debugger: see program/step_abi.h. Work-items take turns in the order of their
 * IDs, each until it ends or has to wait. */
#include "backends/cpu/cpu.h"

#include "base/log.h"
#include "program/step_abi.h"
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum state { READY, AT_MEETING, AT_BARRIER, ENDED };

struct turn {
    ucontext_t context;
    enum state state;
    uint32_t place;
    uint64_t value;
};

static _Thread_local struct group {
    const struct sl_stepwise_kernel *kernel;
    const struct sl_cpu_grid *grid;
    const void *arguments;
    void *local_memory;
    uint32_t item_count;
    uint32_t stack_count; /* one, if no work-item ever waits */
    char *stacks;
    struct turn *turns; /* one for each stack */
    struct turn *running;
    ucontext_t scheduler;
    struct sl_exchange exchange;
    bool spans_device; /* the barrier that it waits at */
} *current;

static void yield(enum state state)
{
    current->running->state = state;
    swapcontext(&current->running->context, &current->scheduler);
}

void sl_host_wait_for_group(uint32_t spans_device)
{
    current->spans_device = spans_device;
    yield(AT_BARRIER);
}

const struct sl_exchange *sl_host_meet_sub_group(uint32_t place, uint64_t value)
{
    current->running->place = place;
    current->running->value = value;
    yield(AT_MEETING);
    return &current->exchange;
}

static void start_work_item(void)
{
    /* A backtrace ends here. */
#if defined(__GCC_HAVE_DWARF2_CFI_ASM) && defined(__x86_64__)
    __asm__ volatile(".cfi_undefined rip");
#elif defined(__GCC_HAVE_DWARF2_CFI_ASM)
    __asm__ volatile(".cfi_undefined x30");
#endif
    current->kernel->run_work_item(current->arguments);
    current->running->state = ENDED;
}

static void prepare(struct group *group, uint64_t group_number, uint32_t item)
{
    const struct sl_stepwise_kernel *kernel = group->kernel;
    const struct sl_cpu_grid *grid = group->grid;
    char *stack = group->stacks + item % group->stack_count * kernel->stack_bytes;
    struct turn *turn = &group->turns[item % group->stack_count];
    struct sl_work_item *record = (struct sl_work_item *)(stack + kernel->stack_bytes) - 1;
    *record = (struct sl_work_item){.sub_group_id = item / kernel->sub_group_size,
                                    .sub_group_local_id = item % kernel->sub_group_size,
                                    .local_memory = group->local_memory,
                                    .local_bytes = kernel->local_bytes + grid->dynamic_local_bytes};
    for (int i = 0; i < 3; i++) {
        record->global_size[i] = grid->global_size[i];
        record->global_offset[i] = grid->global_offset[i];
        record->local_size[i] = grid->group_size[i];
        record->group_count[i] = grid->group_count[i];
        record->group_id[i] = group_number % grid->group_count[i];
        record->local_id[i] = item % grid->group_size[i];
        record->global_id[i] = grid->global_offset[i] + record->group_id[i] * grid->group_size[i] + record->local_id[i];
        group_number /= grid->group_count[i];
        item /= grid->group_size[i];
    }
    getcontext(&turn->context);
    turn->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = (size_t)((char *)record - stack)};
    turn->context.uc_link = &group->scheduler;
    makecontext(&turn->context, start_work_item, 0);
    turn->state = READY;
}

static void resume(struct group *group, struct turn *turn)
{
    group->running = turn;
    swapcontext(&group->scheduler, &turn->context);
}

/* False if no lane waits for the others. */
static bool hold_meeting(struct sl_exchange *exchange, struct turn *lanes, uint32_t count)
{
    uint32_t place = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++)
        if (lanes[i].state == AT_MEETING)
            place = SL_MIN(place, lanes[i].place);
    *exchange = (struct sl_exchange){0};
    for (uint32_t i = 0; i < count; i++) {
        if (lanes[i].state == AT_MEETING && lanes[i].place == place) {
            lanes[i].state = READY;
            exchange->lanes |= 1U << i;
            exchange->true_lanes |= (uint32_t)(lanes[i].value != 0) << i;
            exchange->values[i] = lanes[i].value;
        }
    }
    return exchange->lanes;
}

/* False if all work-items have ended. */
static bool run_to_barrier(struct group *group)
{
    for (uint32_t first = 0; first < group->item_count; first += group->kernel->sub_group_size) {
        struct turn *lanes = group->turns + first;
        uint32_t count = SL_MIN(group->kernel->sub_group_size, group->item_count - first);
        do {
            for (uint32_t i = 0; i < count; i++)
                if (lanes[i].state == READY)
                    resume(group, &lanes[i]);
        } while (hold_meeting(&group->exchange, lanes, count));
    }
    bool any_waits = false;
    for (uint32_t i = 0; i < group->item_count; i++) {
        if (group->turns[i].state == AT_BARRIER) {
            group->turns[i].state = READY;
            any_waits = true;
        }
    }
    return any_waits;
}

static void run_group(struct group *group, uint64_t number)
{
    for (uint32_t item = 0; item < group->item_count; item++) {
        prepare(group, number, item);
        if (!group->kernel->waits)
            resume(group, group->turns);
    }
    while (group->kernel->waits && run_to_barrier(group))
        if (group->spans_device)
            sl_host_device_barrier(group->grid->launch);
}

/* The lowest page of each stays closed. */
static bool open_stacks(struct group *group, char *area)
{
    size_t size = group->kernel->stack_bytes;
    group->stacks = area + (sl_align_up((uintptr_t)area, size) - (uintptr_t)area);
    for (uint32_t i = 0; i < group->stack_count; i++)
        if (mprotect(group->stacks + i * size + sl_cpu.page_size, size - sl_cpu.page_size, PROT_READ | PROT_WRITE) != 0)
            return false;
    return true;
}

void sl_host_run_work_items(const struct sl_cpu_grid *grid, const void *arguments, void *scratch, uint64_t first_group,
                            uint64_t end_group, const struct sl_stepwise_kernel *kernel)
{
    struct group group = {.kernel = kernel,
                          .grid = grid,
                          .arguments = arguments,
                          .local_memory = scratch,
                          .item_count = grid->group_size[0] * grid->group_size[1] * grid->group_size[2]};
    group.stack_count = kernel->waits ? group.item_count : 1;
    group.turns = calloc(group.stack_count, sizeof *group.turns);
    size_t size = (group.stack_count + 1) * kernel->stack_bytes;
    char *area = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (group.turns && area != MAP_FAILED && open_stacks(&group, area)) {
        current = &group;
        for (uint64_t number = first_group; number < end_group; number++)
            run_group(&group, number);
        current = NULL;
    } else {
        sl_log(
            SL_LOG_WARNING,
            "a kernel did not run: there is no memory for the stacks of %u work-items; SEALEVEL_DEBUGGER=0 needs none",
            group.stack_count);
    }
    if (area != MAP_FAILED)
        munmap(area, size);
    free(group.turns);
}
