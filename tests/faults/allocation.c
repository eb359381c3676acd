/* Each request for memory or a thread fails in turn, in a process of its own: once, and then also all that follow until
 * a call reports it. That call must say that memory ran out, and work when it is made again. Unless it queued work or
 * waited for it, all results must be right. Under AddressSanitizer nothing may leak either. */
#include "lives.h"
#include "shortage.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { NOTHING_REFUSED = 77, MOST_REQUESTS = 5000, SECONDS_PER_TRIAL = 20 };

struct trial {
    const struct life *life;
    long granted;
    bool lasts;
};

static bool is_shortage(ze_result_t error)
{
    return (end_shortage() || scene.is_in_doubt) &&
           (error == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY || error == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

static int live_through_shortage(const void *argument)
{
    const struct trial *trial = argument;
    alarm(SECONDS_PER_TRIAL);
    open_scene();
    is_excused = is_shortage;
    begin_shortage(trial->granted, trial->lasts);
    trial->life->live();
    bool has_refused = cancel_shortage();
    close_scene();
    return has_refused ? EXIT_SUCCESS : NOTHING_REFUSED;
}

/* A driver that did not start stays off. */
static int start_in_shortage(const void *argument)
{
    const struct trial *trial = argument;
    uint32_t count = 0;
    begin_shortage(trial->granted, trial->lasts);
    ze_result_t result = zeInit(0) ?: zeDriverGet(&count, NULL);
    bool has_refused = cancel_shortage();
    if (result == ZE_RESULT_SUCCESS) {
        open_scene();
        close_scene();
    } else {
        REQUIRE(has_refused &&
                (result == ZE_RESULT_ERROR_UNINITIALIZED || result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY));
    }
    return has_refused ? EXIT_SUCCESS : NOTHING_REFUSED;
}

static void refuse_each_request(int (*attempt)(const void *trial), const struct life *life)
{
    unsigned failures = 0;
    if (lacks_device())
        skip();
    for (int lasts = 0; lasts < 2; lasts++) {
        struct trial trial = {life, 0, lasts};
        for (int status; (status = status_of_child(attempt, &trial)) != W_EXITCODE(NOTHING_REFUSED, 0);) {
            if (status != 0)
                print_error("status %#x after %ld requests%s\n", status, trial.granted,
                            lasts ? ", with none later" : "");
            failures += status != 0;
            assert_in_range(failures, 0, 5);
            assert_in_range(++trial.granted, 0, MOST_REQUESTS);
        }
        assert_int_not_equal(trial.granted, 0);
    }
    assert_int_equal(failures, 0);
}

static void life_survives_each_refusal(void **state)
{
    refuse_each_request(live_through_shortage, *state);
}

static void start_survives_each_refusal(void **state)
{
    (void)state;
    refuse_each_request(start_in_shortage, NULL);
}

int main(int argc, char **argv)
{
    struct CMUnitTest tests[LIFE_COUNT + 1] = {cmocka_unit_test(start_survives_each_refusal)};
    for (size_t i = 0; i < LIFE_COUNT; i++)
        tests[i + 1] =
            (struct CMUnitTest){lives[i].name, life_survives_each_refusal, .initial_state = (void *)&lives[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    /* What NVIDIA's library makes of a refusal is not ours to test. */
    if (wants_gpu())
        confine_shortage("sealevel_cuda");
    setenv("SEALEVEL_LOG", "off", false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
