#include "device/shared_file.h"

#include "device/uuid.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "sealevel-"
#define LINK_PREFIX "/memfd:" NAME_PREFIX

enum {
    FORMAT = 'S' | 'L' << 8 | 3 << 16, /* its version is the third byte */
    PATH_SIZE = 64,
    /* A file that shrank would crash those that have mapped it. */
    SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL,
};

int sl_duplicate_file(int file)
{
    return fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static int keep_off_standard_streams(int file)
{
    if (file < 0 || file > STDERR_FILENO)
        return file;
    int moved = sl_duplicate_file(file);
    close(file);
    return moved;
}

ze_result_t sl_shared_file_create(uint64_t size, int *file)
{
    uint64_t key;
    char name[PATH_SIZE];
    struct rlimit limit;
    /* Growing a file past the limit would end the process with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return sl_error(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                        "shared memory of %" PRIu64 " bytes is over the limit on a file's size (ulimit -f)", size);
    if (getrandom(&key, sizeof key, 0) != sizeof key)
        return sl_error(ZE_RESULT_ERROR_UNKNOWN, "no random key for shared memory: %m");
    snprintf(name, sizeof name, NAME_PREFIX "%016" PRIx64, key);
    *file = keep_off_standard_streams(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (*file >= 0 && size <= INT64_MAX && ftruncate(*file, (off_t)size) == 0 && fcntl(*file, F_ADD_SEALS, SEALS) == 0)
        return ZE_RESULT_SUCCESS;
    ze_result_t result = sl_error(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "no file for shared memory: %m");
    if (*file >= 0)
        close(*file);
    return result;
}

static bool read_key(const char *path, uint64_t *key)
{
    char target[PATH_SIZE] = {0};
    if (readlink(path, target, sizeof target - 1) < 0 || strncmp(target, LINK_PREFIX, strlen(LINK_PREFIX)) != 0)
        return false;
    *key = strtoull(target + strlen(LINK_PREFIX), NULL, 16);
    return true;
}

static bool inspect(int file, uint64_t *key, struct stat *status)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (!read_key(path, key) || fstat(file, status) != 0 || status->st_uid != geteuid())
        return false;
    int seals = fcntl(file, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS;
}

ze_result_t sl_shared_file_inspect(int file, uint64_t *key, uint64_t *size)
{
    struct stat status;
    if (!inspect(file, key, &status))
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "descriptor %d is no memory that this user has exported",
                        file);
    *size = (uint64_t)status.st_size;
    return ZE_RESULT_SUCCESS;
}

struct sl_file_reference sl_file_reference_to(int file, uint64_t key)
{
    return (struct sl_file_reference){
        .file = file, .owners_file = file, .owner = (uint32_t)getpid(), .format = FORMAT, .key = key};
}

ze_result_t sl_shared_file_refer(int file, struct sl_file_reference *reference)
{
    uint64_t key = 0;
    SL_TRY(sl_shared_file_inspect(file, &key, &(uint64_t){0}));
    *reference = sl_file_reference_to(file, key);
    return ZE_RESULT_SUCCESS;
}

/* The mark is the lack of write permission, which all descriptors of the file show and none is hindered by. */
void sl_export_revoke(struct sl_export export)
{
    if (export.owner && export.owner == getpid())
        fchmod(export.file, S_IRUSR);
}

static bool is_valid_for_key(int file, uint64_t wanted)
{
    uint64_t key;
    struct stat status;
    return inspect(file, &key, &status) && key == wanted && status.st_mode & S_IWUSR;
}

/* Nothing is opened before its name has shown it to be the file that is meant. */
static int open_owners_file(const struct sl_file_reference *reference)
{
    char path[PATH_SIZE];
    uint64_t key;
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/fd/%" PRId32, reference->owner, reference->owners_file);
    errno = 0;
    return read_key(path, &key) && key == reference->key ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

ze_result_t sl_shared_file_open(const struct sl_file_reference *reference, int *file)
{
    *file = is_valid_for_key(reference->file, reference->key) ? sl_duplicate_file(reference->file)
                                                              : keep_off_standard_streams(open_owners_file(reference));
    if (*file < 0 && errno == EACCES)
        return sl_error(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, "the IPC handle belongs to another user's process");
    if (*file < 0 && (errno == EMFILE || errno == ENFILE))
        return sl_error(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "the IPC handle cannot be opened: %m");
    if (*file >= 0 && is_valid_for_key(*file, reference->key))
        return ZE_RESULT_SUCCESS;
    if (*file >= 0)
        close(*file);
    return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "what the IPC handle names is gone, or is another user's");
}

static void compute_checksum(const char *handle, uint8_t checksum[SL_UUID_SIZE])
{
    size_t start = offsetof(struct sl_file_reference, owners_file);
    memset(checksum, 0, SL_UUID_SIZE);
    sl_mix_into_uuid(checksum, handle + start, SL_IPC_CONTENTS_SIZE - start);
}

void sl_ipc_handle_write(char handle[ZE_MAX_IPC_HANDLE_SIZE], const void *contents, size_t size)
{
    uint8_t checksum[SL_UUID_SIZE];
    memset(handle, 0, SL_IPC_CONTENTS_SIZE);
    memcpy(handle, contents, size);
    compute_checksum(handle, checksum);
    memcpy(handle + SL_IPC_CONTENTS_SIZE, checksum, ZE_MAX_IPC_HANDLE_SIZE - SL_IPC_CONTENTS_SIZE);
}

ze_result_t sl_ipc_handle_read(const char handle[ZE_MAX_IPC_HANDLE_SIZE], void *contents, size_t size)
{
    uint8_t checksum[SL_UUID_SIZE];
    memcpy(contents, handle, size);
    compute_checksum(handle, checksum);
    if (((const struct sl_file_reference *)contents)->format != FORMAT)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is not one of this release of Sealevel");
    if (memcmp(handle + SL_IPC_CONTENTS_SIZE, checksum, ZE_MAX_IPC_HANDLE_SIZE - SL_IPC_CONTENTS_SIZE) != 0)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is damaged");
    return ZE_RESULT_SUCCESS;
}
