#include "layers/tracing/recorder.h"

#include "base/log.h"
#include "base/portable/platform.h"
#include "layers/tracing/perfetto.h"
#include "layers/tracing/spans.h"
#include "layers/tracing/summary.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A thread's packets and totals. When the thread ends, the next new one takes it over. */
struct writer {
    struct writer *next;
    pthread_mutex_t mutex; /* contended only at exit */
    bool is_taken;
    uint32_t thread;
    struct sl_total calls[SL_FUNCTION_COUNT];
    size_t used;
    uint8_t bytes[1 << 16];
};

struct sl_activity {
    struct sl_activity *next;
    struct sl_total total;
    char name[];
};

bool sl_is_recording;

static char *path;
static uint64_t process;
static pthread_key_t own_writer;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the two lists, and the activities' totals */
static struct writer *writers;
static struct sl_activity *activities;

uint64_t sl_record_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* One write to the end of the file, so that the packets of several writers do not mix. */
static void flush(struct writer *writer)
{
    static _Atomic bool has_failed;
    FILE *file = writer->used ? fopen(path, "ab") : NULL;
    bool is_written = file && setvbuf(file, NULL, _IONBF, 0) == 0 && fwrite(writer->bytes, writer->used, 1, file) == 1;
    if (file)
        fclose(file);
    if (writer->used && !is_written && !has_failed) {
        has_failed = true;
        sl_log(SL_LOG_WARNING, "cannot write the trace to %s", path);
    }
    writer->used = 0;
}

/* Returns room for two packets, with the writer locked. */
static uint8_t *begin_writing(struct writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    if (sizeof writer->bytes - writer->used < 2 * SL_LONGEST_PACKET)
        flush(writer);
    return writer->bytes + writer->used;
}

static void end_writing(struct writer *writer, const uint8_t *end)
{
    writer->used = end - writer->bytes;
    pthread_mutex_unlock(&writer->mutex);
}

static void leave_writer(void *writer)
{
    pthread_mutex_lock(&mutex);
    ((struct writer *)writer)->is_taken = false;
    pthread_mutex_unlock(&mutex);
}

static struct writer *take_writer(void)
{
    pthread_mutex_lock(&mutex);
    struct writer *writer = writers;
    while (writer && writer->is_taken)
        writer = writer->next;
    if (!writer && (writer = calloc(1, sizeof *writer))) {
        pthread_mutex_init(&writer->mutex, NULL);
        writer->next = writers;
        writers = writer;
    }
    if (writer)
        writer->is_taken = true;
    pthread_mutex_unlock(&mutex);
    return writer;
}

/* A thread's id serves as its sequence and its track. */
static struct writer *writer_of_thread(void)
{
    struct writer *writer = pthread_getspecific(own_writer);
    if (writer || !(writer = take_writer()))
        return writer;
    pthread_setspecific(own_writer, writer);
    uint32_t thread = writer->thread = (uint32_t)sl_thread_id();
    end_writing(writer, sl_encode_thread_track(begin_writing(writer), thread, thread, process, thread));
    return writer;
}

void sl_record_call(enum sl_function function, uint64_t begin, uintptr_t result)
{
    uint64_t end = sl_record_clock();
    struct writer *writer = writer_of_thread();
    if (!writer)
        return;
    bool failed = result != ZE_RESULT_SUCCESS && sl_signatures[function].returns_result;
    uint8_t *out = begin_writing(writer);
    out = sl_encode_begin(out, writer->thread, writer->thread, begin, sl_functions[function].name);
    out = sl_encode_end(out, writer->thread, writer->thread, end, failed ? sl_result_name((ze_result_t)result) : NULL);
    writer->calls[function].count++;
    writer->calls[function].nanoseconds += end - begin;
    end_writing(writer, out);
}

/* Names come from modules and drivers, and go to a terminal. */
static void copy_printable(char out[SL_LONGEST_NAME], const char *name)
{
    size_t length = strnlen(name, SL_LONGEST_NAME - 1);
    for (size_t i = 0; i < length; i++)
        out[i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
    out[length] = '\0';
}

struct sl_activity *sl_record_activity(const char *name)
{
    char printable[SL_LONGEST_NAME];
    copy_printable(printable, name);
    size_t size = strlen(printable) + 1;
    pthread_mutex_lock(&mutex);
    struct sl_activity *activity = activities;
    while (activity && strcmp(activity->name, printable) != 0)
        activity = activity->next;
    if (!activity && (activity = calloc(1, sizeof *activity + size))) {
        activity->total.name = memcpy(activity->name, printable, size);
        activity->next = activities;
        activities = activity;
    }
    pthread_mutex_unlock(&mutex);
    return activity;
}

static uint64_t track_id(const void *track)
{
    return (uintptr_t)track ^ process << 42;
}

void sl_record_track(const void *track, const char *name)
{
    char printable[SL_LONGEST_NAME];
    copy_printable(printable, name);
    struct writer *writer = writer_of_thread();
    if (!writer)
        return;
    end_writing(writer, sl_encode_named_track(begin_writing(writer), writer->thread, track_id(track), printable));
}

void sl_record_span(const void *track, struct sl_activity *activity, uint64_t begin, uint64_t end)
{
    struct writer *writer = writer_of_thread();
    if (!writer)
        return;
    uint8_t *out = sl_encode_begin(begin_writing(writer), writer->thread, track_id(track), begin, activity->name);
    end_writing(writer, sl_encode_end(out, writer->thread, track_id(track), end, NULL));
    pthread_mutex_lock(&mutex);
    activity->total.count++;
    activity->total.nanoseconds += end - begin;
    pthread_mutex_unlock(&mutex);
}

static void before_fork(void)
{
    sl_spans_lock();
    pthread_mutex_lock(&mutex);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&mutex);
    sl_spans_unlock();
}

/* What has been recorded so far is the parent's to write. */
static void after_fork_in_child(void)
{
    process = sl_process_id();
    writers = NULL;
    pthread_setspecific(own_writer, NULL);
    for (struct sl_activity *activity = activities; activity; activity = activity->next)
        activity->total = (struct sl_total){.name = activity->name};
    sl_spans_forget();
    after_fork();
}

__attribute__((constructor)) static void start(void)
{
    path = sl_environment_copy("SEALEVEL_TRACE");
    sl_is_recording = path && pthread_key_create(&own_writer, leave_writer) == 0;
    process = sl_process_id();
    if (sl_is_recording) {
        sl_spans_start();
        sl_at_fork(before_fork, after_fork, after_fork_in_child);
    }
}

static void summarise_activities(void)
{
    size_t count = 0;
    for (const struct sl_activity *activity = activities; activity; activity = activity->next)
        count++;
    struct sl_total *totals = count ? calloc(count, sizeof *totals) : NULL;
    if (!totals)
        return;
    count = 0;
    for (const struct sl_activity *activity = activities; activity; activity = activity->next)
        totals[count++] = activity->total;
    sl_print_summary("on the device", totals, count);
    free(totals);
}

__attribute__((destructor)) static void finish(void)
{
    static struct sl_total calls[SL_FUNCTION_COUNT];
    if (!sl_is_recording)
        return;
    pthread_mutex_lock(&mutex);
    for (struct writer *writer = writers; writer; writer = writer->next) {
        pthread_mutex_lock(&writer->mutex);
        flush(writer);
        for (enum sl_function function = 0; function < SL_FUNCTION_COUNT; function++) {
            calls[function].name = sl_functions[function].name;
            calls[function].count += writer->calls[function].count;
            calls[function].nanoseconds += writer->calls[function].nanoseconds;
        }
        pthread_mutex_unlock(&writer->mutex);
    }
    summarise_activities();
    sl_print_summary("API call", calls, SL_FUNCTION_COUNT);
    pthread_mutex_unlock(&mutex);
}
