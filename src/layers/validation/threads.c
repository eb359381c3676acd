/* Finds two threads that use one object where the specification allows one.
 *
 * The marks are plain loads and stores. Two threads that enter at the same instant can miss each other, but a program
 * that orders its calls orders the marks too, so it is never accused. */
#include "layers/validation/checkers.h"
#include "layers/validation/finding.h"
#include <pthread.h>

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static void report(const struct sl_call *call, unsigned index, const struct sl_object *object, const char *complaint)
{
    sl_finding(call, SL_RULE_THREADS, ZE_RESULT_SUCCESS, "%s %s\n    it is %s",
               sl_name_argument(call, index, 0).characters, complaint, sl_describe(object).characters);
}

static void claim(struct sl_checked_call *checked, unsigned index, uintptr_t self)
{
    struct sl_object *object = checked->objects[index];
    if (LOAD(object->user))
        report(&checked->call, index, object, "is in another thread's call, and only one thread may use it at a time");
    else if (object->type == SL_ZE_KERNEL && LOAD(object->kernel.launcher))
        report(&checked->call, index, object, "is changed while another thread appends it");
    /* The record of a released object may be another's by the time that the call returns. */
    if (object != checked->released) {
        STORE(object->user, self);
        checked->claimed |= 1U << index;
    }
}

/* The calls need not overlap for one thread's launch to get another thread's argument. */
static void note_argument(struct sl_kernel_state *kernel, uint32_t argument, uintptr_t self)
{
    uint64_t bit = argument < 64 ? UINT64_C(1) << argument : 0;
    uint64_t fresh = LOAD(kernel->fresh_arguments);
    uintptr_t setter = LOAD(kernel->setter);
    if (setter != self) {
        STORE(kernel->overwritten, fresh & bit ? setter : 0);
        STORE(kernel->setter, self);
    }
    STORE(kernel->fresh_arguments, fresh | bit);
}

static void begin_launch(struct sl_checked_call *checked, unsigned index, uintptr_t self)
{
    struct sl_object *object = checked->objects[index];
    if (LOAD(object->user))
        report(&checked->call, index, object, "is appended while another thread changes it");
    else if (LOAD(object->kernel.overwritten) == self)
        report(&checked->call, index, object,
               "has an argument that this thread set, and another thread replaced since");
    STORE(object->kernel.overwritten, 0);
    STORE(object->kernel.fresh_arguments, 0);
    STORE(object->kernel.launcher, self);
    checked->claimed |= 1U << index;
}

void sl_threads_enter(struct sl_checked_call *checked)
{
    const struct sl_call *call = &checked->call;
    const struct sl_signature *signature = &sl_signatures[call->function];
    checked->claimed = 0;
    for (unsigned set = signature->read_handles; set;) {
        unsigned index = sl_next_parameter(&set);
        const struct sl_parameter *parameter = &signature->parameters[index];
        if (!checked->objects[index] || parameter->kind != SL_PARAM_HANDLE)
            continue;
        if (parameter->marks & SL_MARK_EXCLUSIVE)
            claim(checked, index, (uintptr_t)pthread_self());
        else if (signature->appends && parameter->type == SL_ZE_KERNEL)
            begin_launch(checked, index, (uintptr_t)pthread_self());
    }
    if (call->function == SL_zeKernelSetArgumentValue && checked->objects[0])
        note_argument(&checked->objects[0]->kernel, SL_ARGUMENT(call, 1, uint32_t), (uintptr_t)pthread_self());
}

void sl_threads_leave(const struct sl_checked_call *checked)
{
    for (unsigned set = checked->claimed; set;) {
        unsigned index = sl_next_parameter(&set);
        struct sl_object *object = checked->objects[index];
        if (sl_signatures[checked->call.function].parameters[index].marks & SL_MARK_EXCLUSIVE)
            STORE(object->user, 0);
        else
            STORE(object->kernel.launcher, 0);
    }
}
