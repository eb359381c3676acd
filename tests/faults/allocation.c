/* Each request for memory or a thread fails in turn, in a process of its own: once, and then also all that follow until
 * a call reports it. That call must say that memory ran out, and work when it is made again. Unless it queued work or
 * waited for it, all results must be right. Under AddressSanitizer nothing may leak either.
 *
 * All this is done again under each tool, which must not accuse the program of anything meanwhile. */
#include "shortage.h"
#include "tools.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { NOTHING_REFUSED = 77, MOST_REQUESTS = 5000, SECONDS_PER_TRIAL = 20, NAME_SIZE = 64, KEYS_WITH_ROOM = 32 };

struct trial {
    int (*attempt)(const struct trial *trial);
    const struct life *life;
    long granted;
    bool lasts;
};

static const struct tool *tool; /* or NULL */
static FILE *errors;            /* a trial's standard error */

static bool is_shortage(ze_result_t error)
{
    return (end_shortage() || scene.is_in_doubt) &&
           (error == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY || error == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

static void *live(void *argument)
{
    const struct trial *trial = argument;
    begin_shortage(trial->granted, trial->lasts);
    trial->life->live();
    return cancel_shortage() ? argument : NULL;
}

/* On a new thread, which has yet to get all that a thread has for itself. */
static int live_through_shortage(const struct trial *trial)
{
    pthread_t thread;
    void *has_refused = NULL;
    open_scene();
    is_excused = is_shortage;
    REQUIRE(pthread_create(&thread, NULL, live, (void *)trial) == 0 && pthread_join(thread, &has_refused) == 0);
    close_scene();
    return has_refused ? EXIT_SUCCESS : NOTHING_REFUSED;
}

/* A driver that did not start stays off. */
static int start_in_shortage(const struct trial *trial)
{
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

static int run_trial(const void *argument)
{
    const struct trial *trial = argument;
    alarm(SECONDS_PER_TRIAL);
    dup2(fileno(errors), STDERR_FILENO);
    for (size_t i = 0; tool && tool->settings[i]; i++)
        putenv((char *)tool->settings[i]);
    return trial->attempt(trial);
}

/* A finding starts with its rule in brackets, or names a kernel or host code. */
static bool is_false_finding(const char *line)
{
    bool is_finding = strstr(line, "warning: [") || strstr(line, ": kernel ") || strstr(line, ": host code");
    return is_finding && !strstr(line, "is not checked in full") &&
           !(tool && tool->allowed_finding && strstr(line, tool->allowed_finding));
}

static int status_of_trial(const struct trial *trial)
{
    assert_non_null(errors = tmpfile());
    int status = status_of_child(run_trial, trial);
    bool has_failed = status != 0 && status != W_EXITCODE(NOTHING_REFUSED, 0);
    char line[4096];
    assert_int_equal(fseek(errors, 0, SEEK_SET), 0);
    while (fgets(line, sizeof line, errors)) {
        if (has_failed || is_false_finding(line)) {
            fputs(line, stderr);
            status = has_failed ? status : W_EXITCODE(EXIT_FAILURE, 0);
        }
    }
    fclose(errors);
    return status;
}

static void survives_each_refusal(void **state)
{
    unsigned failures = 0;
    if (lacks_device())
        skip();
    for (int lasts = 0; lasts < 2; lasts++) {
        struct trial trial = {*state ? live_through_shortage : start_in_shortage, *state, 0, lasts};
        for (int status; (status = status_of_trial(&trial)) != W_EXITCODE(NOTHING_REFUSED, 0);) {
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

static struct CMUnitTest test_of(const struct life *life, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%s%s%s", life ? life->name : "start", tool ? "_under_" : "", tool ? tool->name : "");
    return (struct CMUnitTest){name, survives_each_refusal, .initial_state = (void *)life};
}

static int run_tests_of_tool(void)
{
    char names[LIFE_COUNT + 2][NAME_SIZE];
    struct CMUnitTest tests[LIFE_COUNT + 2];
    size_t count = 0;
    if (tool)
        tests[count++] = test_of(&tool->own_life, names[LIFE_COUNT + 1]);
    const char *chosen = tool ? tool->other_lives : NULL;
    if (!chosen && !wants_gpu()) /* NVIDIA's back end starts without a request */
        tests[count++] = test_of(NULL, names[LIFE_COUNT]);
    for (size_t i = 0; i < LIFE_COUNT; i++)
        if (!chosen || strstr(chosen, lives[i].name))
            tests[count++] = test_of(&lives[i], names[i]);
    return _cmocka_run_group_tests("allocation", tests, count, NULL, NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    /* What NVIDIA's library makes of a refusal is not ours to test. */
    if (wants_gpu())
        confine_shortage("sealevel_cuda");
    /* The C library has room in each thread for the first keys' values, and allocates for the rest. */
    for (int i = 0; i < KEYS_WITH_ROOM; i++)
        pthread_key_create(&(pthread_key_t){0}, NULL);
    int failures = run_tests_of_tool();
    for (tool = tools; tool < tools + TOOL_COUNT && !wants_gpu(); tool++)
        failures += run_tests_of_tool();
    return failures != 0;
}
