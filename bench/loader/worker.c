/* Times calls to a mock driver through whichever loader the process has. Each line is "figure NANOSECONDS NAME". */
#include "mock/fixture.h"
#include <stdio.h>
#include <time.h>

enum { CALLS = 2000, ROUNDS = 40 };

static struct scene scene;

/* Of this thread, so that waiting for a processor does not count. */
static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void query(void)
{
    OK(zeEventQueryStatus(scene.events[0]));
}

static void set_argument(void)
{
    OK(zeKernelSetArgumentValue(scene.kernel, 0, sizeof(void *), &(void *){&scene}));
}

static void launch(void)
{
    OK(zeCommandListAppendLaunchKernel(scene.list, scene.kernel, &one_group, NULL, 0, NULL));
}

static void create_and_destroy(void)
{
    ze_event_handle_t event;
    OK(zeEventCreate(scene.pool, &event_desc, &event));
    OK(zeEventDestroy(event));
}

static void measure(const char *name, void (*call)(void))
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds();
        for (int i = 0; i < CALLS; i++)
            call();
        double each = (nanoseconds() - start) / CALLS;
        best = round ? SL_MIN(best, each) : each;
        OK(zeCommandListReset(scene.list));
    }
    printf("figure %f %s\n", best, name);
}

static void measure_all(void)
{
    double start = nanoseconds();
    OK(zeInit(0));
    printf("figure %f zeInit\n", nanoseconds() - start);
    scene = make_scene(drivers_by_init(0).handles[0]);
    measure("query an event", query);
    measure("set an argument", set_argument);
    measure("append a launch", launch);
    measure("create and destroy an event", create_and_destroy);
    destroy_scene(&scene);
}

CASE(one_driver)
{
    MOCK('a');
    measure_all();
}

CASE(two_drivers)
{
    MOCK('a');
    MOCK('b');
    measure_all();
}

CASE(two_old_drivers)
{
    MOCK('a', OLD_STYLE);
    MOCK('b', OLD_STYLE);
    measure_all();
}

CASE(full_validation)
{
    const char *const switches[] = {"ZE_ENABLE_VALIDATION_LAYER",    "ZE_ENABLE_PARAMETER_VALIDATION",
                                    "ZE_ENABLE_HANDLE_LIFETIME",     "ZE_ENABLE_THREADING_VALIDATION",
                                    "ZEL_ENABLE_BASIC_LEAK_CHECKER", "ZEL_ENABLE_EVENTS_CHECKER"};
    for (size_t i = 0; i < SL_COUNT(switches); i++)
        set_variable(switches[i], "1");
    MOCK('a');
    measure_all();
}

/* Upstream's loader ignores this setting, and so gives the cost of the call without a trace. */
CASE(recording_a_trace)
{
    set_variable("SEALEVEL_TRACE", "trace");
    MOCK('a');
    measure_all();
}

CASE(parameters_and_lifetime)
{
    set_variable("ZE_ENABLE_VALIDATION_LAYER", "1");
    set_variable("ZE_ENABLE_PARAMETER_VALIDATION", "1");
    set_variable("ZE_ENABLE_HANDLE_LIFETIME", "1");
    MOCK('a');
    measure_all();
}
