/* Preloaded into a program, it appends a line to the file WITNESS_FILE when one of the functions that WITNESS_FUNCTIONS
 * names, with spaces between, first succeeds. */
#include <dlfcn.h>
#include <fcntl.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void epilogue(void *parameters, ze_result_t result, void *tracer_data, void **call_data);
typedef ze_result_t registration(zel_tracer_handle_t tracer, zel_tracer_reg_t when, epilogue *callback);

/* A callback is not told its function, so each has its own, numbered in octal. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0)       \
    EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define ALL(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04)
enum { MAX_FUNCTIONS = 5 * 64 };

static const char *names[MAX_FUNCTIONS];
static atomic_bool has_succeeded[MAX_FUNCTIONS];
static int file;

static void note(int function, ze_result_t result)
{
    bool is_success = result == ZE_RESULT_SUCCESS || result == ZE_RESULT_QUERY_TRUE || result == ZE_RESULT_QUERY_FALSE;
    if (is_success && !atomic_exchange(&has_succeeded[function], true))
        dprintf(file, "%s\n", names[function]);
}

#define DEFINE(n)                                                                                    \
    static void after_##n(void *parameters, ze_result_t result, void *tracer_data, void **call_data) \
    {                                                                                                \
        (void)parameters, (void)tracer_data, (void)call_data;                                        \
        note(n, result);                                                                             \
    }
#define LIST(n) after_##n,
ALL(DEFINE)
static epilogue *const epilogues[] = {ALL(LIST)};

__attribute__((constructor)) static void start(void)
{
    static char *text;
    const char *path = getenv("WITNESS_FILE");
    const char *functions = getenv("WITNESS_FUNCTIONS");
    zel_tracer_handle_t tracer;
    if (!path || !functions || zeInit(0) != ZE_RESULT_SUCCESS ||
        zelTracerCreate(&(zel_tracer_desc_t){.pUserData = &file}, &tracer) != ZE_RESULT_SUCCESS)
        abort();
    file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    text = strdup(functions);
    for (int i = 0; text && i < MAX_FUNCTIONS; i++) {
        char symbol[128];
        names[i] = strsep(&text, " ");
        snprintf(symbol, sizeof symbol, "zelTracer%sRegisterCallback", strpbrk(names[i], "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
        registration *enrol = (registration *)dlsym(RTLD_DEFAULT, symbol);
        if (!enrol || enrol(tracer, ZEL_REGISTER_EPILOGUE, epilogues[i]) != ZE_RESULT_SUCCESS)
            abort();
    }
    if (text || zelTracerSetEnabled(tracer, true) != ZE_RESULT_SUCCESS)
        abort();
}
