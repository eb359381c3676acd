/* After each call that makes or releases something: how many of each kind exist, and the process's resident memory. */
#include "base/portable/diagnostics.h"
#include "base/portable/platform.h"
#include "layers/validation/checkers.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading;
    enum sl_type type;
} columns[] = {
    {"Contexts", SL_ZE_CONTEXT},      {"CommandQueues", SL_ZE_COMMAND_QUEUE},
    {"Modules", SL_ZE_MODULE},        {"Kernels", SL_ZE_KERNEL},
    {"EventPools", SL_ZE_EVENT_POOL}, {"CommandLists", SL_ZE_COMMAND_LIST},
    {"Events", SL_ZE_EVENT},          {"Fences", SL_ZE_FENCE},
    {"Images", SL_ZE_IMAGE},          {"Samplers", SL_ZE_SAMPLER},
    {"Allocations", SL_ALLOCATION},
};

static FILE *table;
static uint64_t row_count;

/* The process's id goes into the name, as children inherit the setting. */
static FILE *open_table(const char *name)
{
    size_t length = strlen(name);
    if (length > 4 && strcmp(name + length - 4, ".csv") == 0)
        length -= 4;
    char path[SL_PATH_SIZE];
    snprintf(path, sizeof path, "%.*s_%" PRIu64 ".csv", (int)length, name, sl_process_id());
    FILE *file = fopen(path, "w");
    if (!file)
        sl_diagnose(SL_LOG_WARNING, "cannot write the table of resources to %s", path);
    return file;
}

void sl_resources_start(void)
{
    char *name = sl_environment_copy("ZEL_SYSTEM_RESOURCE_TRACKER_CSV");
    table = name ? open_table(name) : NULL;
    free(name);
    if (!table)
        return;
    fprintf(table, "CallNumber,APICall,VmRSS_KB");
    for (size_t i = 0; i < SL_COUNT(columns); i++)
        fprintf(table, ",%s", columns[i].heading);
    fprintf(table, "\n");
    fflush(table);
}

static void write_row(const char *function, uint64_t kilobytes)
{
    fprintf(table, "%" PRIu64 ",%s,%" PRIu64, ++row_count, function, kilobytes);
    for (size_t i = 0; i < SL_COUNT(columns); i++)
        fprintf(table, ",%" PRIu64, sl_live_object_count(columns[i].type));
    fprintf(table, "\n");
    fflush(table);
}

void sl_resources_after(const struct sl_checked_call *checked)
{
    if (!checked->released && !checked->has_created)
        return;
    const char *function = sl_functions[checked->call.function].name;
    uint64_t kilobytes = sl_resident_memory() / 1024;
    uint64_t total = 0;
    sl_objects_lock();
    for (size_t i = 0; i < SL_COUNT(columns); i++)
        total += sl_live_object_count(columns[i].type);
    if (table)
        write_row(function, kilobytes);
    sl_objects_unlock();
    sl_diagnose(SL_LOG_INFO, "%s: %" PRIu64 " objects, VmRSS=%" PRIu64 "KB", function, total, kilobytes);
}
