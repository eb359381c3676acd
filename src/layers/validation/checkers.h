/* The checkers, one to a file. A `check` may refuse a call; an `after` sees what the driver made of it. */
#pragma once

#include "layers/validation/object.h"
#include "layers/validation/validation.h"

/* This fills in checked->objects for the others. */
ze_result_t sl_lifetime_check(struct sl_checked_call *checked);
void sl_lifetime_before(struct sl_checked_call *checked);
void sl_lifetime_after(struct sl_checked_call *checked, uintptr_t result, bool succeeded);

ze_result_t sl_lists_check(const struct sl_checked_call *checked);
void sl_lists_after(const struct sl_checked_call *checked);

void sl_threads_enter(struct sl_checked_call *checked);
void sl_threads_leave(const struct sl_checked_call *checked);

void sl_events_before(const struct sl_checked_call *checked);
void sl_events_after(const struct sl_checked_call *checked, bool succeeded);
/* Taken before the objects' lock. */
void sl_events_lock(void);
void sl_events_unlock(void);

void sl_leaks_report(void);
/* Leaves the objects that exist now to the parent process. It needs the objects' lock. */
void sl_leaks_forget(void);

void sl_certification_start(void);
ze_result_t sl_certification_check(const struct sl_call *call);
void sl_certification_after(const struct sl_call *call);

void sl_performance_advise(const struct sl_call *call);

void sl_resources_start(void);
void sl_resources_after(const struct sl_checked_call *checked);

/* The parameter that holds the lists, in each function that submits some. */
enum { SL_SUBMITTED_LISTS = 2 };

/* What a successful call made, if its last parameter receives a handle. */
static inline struct sl_object *sl_made_object(const struct sl_checked_call *checked)
{
    return checked->objects[sl_signatures[checked->call.function].parameter_count - 1];
}
