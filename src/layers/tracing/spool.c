#include "layers/tracing/spool.h"

#include "base/portable/platform.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static char *folder;

#ifdef _WIN32
static void map_file(struct sl_own_spool *spool)
{
    (void)spool;
}

static void unmap_file(struct sl_own_spool *spool)
{
    (void)spool;
}

const char *sl_program_name(void)
{
    return "";
}
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The space is claimed first, since a write to a mapping of a full disk would kill the program. */
static void map_file(struct sl_own_spool *spool)
{
    char *name;
    if (asprintf(&name, "%s/%d-XXXXXX", folder, getpid()) < 0)
        return;
    int file = mkostemp(name, O_CLOEXEC);
    void *mapping = file >= 0 && posix_fallocate(file, 0, sizeof *spool->contents) == 0
                        ? mmap(NULL, sizeof *spool->contents, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                        : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (mapping == MAP_FAILED)
        free(name);
    else
        *spool = (struct sl_own_spool){mapping, true, name};
}

static void unmap_file(struct sl_own_spool *spool)
{
    munmap(spool->contents, sizeof *spool->contents);
}

const char *sl_program_name(void)
{
    return program_invocation_short_name;
}
#endif

void sl_spools_start(void)
{
    folder = sl_environment_copy("SEALEVEL_TRACE_SPOOL");
}

bool sl_spool_create(struct sl_own_spool *spool)
{
    *spool = (struct sl_own_spool){0};
    if (folder)
        map_file(spool);
    if (!spool->is_mapped)
        spool->contents = calloc(1, sizeof *spool->contents);
    return spool->contents != NULL;
}

void sl_spool_remove_file(struct sl_own_spool *spool)
{
    if (spool->file)
        remove(spool->file);
    free(spool->file);
    spool->file = NULL;
}

void sl_spool_forget(struct sl_own_spool *spool)
{
    if (spool->is_mapped)
        unmap_file(spool);
    else
        free(spool->contents);
    free(spool->file);
}

void sl_spools_report_failure(void)
{
    char path[SL_PATH_SIZE];
    FILE *note = folder && snprintf(path, sizeof path, "%s/" SL_SPOOL_FAILURE, folder) > 0 ? fopen(path, "w") : NULL;
    if (note)
        fclose(note);
}
