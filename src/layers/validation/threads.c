/* Finds two threads that use one object where the specification allows one. */
#include "layers/validation/threads.h"

#include "layers/validation/checkers.h"
#include "layers/validation/finding.h"

static void report(const struct sl_checked_call *checked, unsigned index, const char *conflict)
{
    if (conflict)
        sl_finding(&checked->call, SL_RULE_THREADS, ZE_RESULT_SUCCESS, "%s %s\n    it is %s",
                   sl_name_argument(&checked->call, index, 0).characters, conflict,
                   sl_describe(checked->objects[index]).characters);
}

static void claim(struct sl_checked_call *checked, unsigned index)
{
    struct sl_object *object = checked->objects[index];
    report(checked, index, sl_claim_conflict(object));
    /* The record of a released object may be another's by the time that the call returns. */
    if (object != checked->released) {
        SL_STORE(object->user, sl_this_thread());
        checked->claimed |= 1U << index;
    }
}

static void begin_launch(struct sl_checked_call *checked, unsigned index)
{
    report(checked, index, sl_launch_conflict(checked->objects[index], sl_this_thread()));
    sl_note_launch(&checked->objects[index]->kernel, sl_this_thread());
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
            claim(checked, index);
        else if (signature->appends && parameter->type == SL_ZE_KERNEL)
            begin_launch(checked, index);
    }
    if (call->function == SL_zeKernelSetArgumentValue && checked->objects[0])
        sl_note_argument(&checked->objects[0]->kernel, SL_ARGUMENT(call, 1, uint32_t), sl_this_thread());
}

void sl_threads_leave(const struct sl_checked_call *checked)
{
    for (unsigned set = checked->claimed; set;) {
        unsigned index = sl_next_parameter(&set);
        struct sl_object *object = checked->objects[index];
        if (sl_signatures[checked->call.function].parameters[index].marks & SL_MARK_EXCLUSIVE)
            SL_STORE(object->user, 0);
        else
            SL_STORE(object->kernel.launcher, 0);
    }
}
