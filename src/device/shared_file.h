/* A file in memory, of a fixed size, that processes of one user share. Its name holds a random key, so a handle that
 * is stale or made up finds no file. */
#pragma once

#include "device/error.h"

ze_result_t sl_shared_file_create(uint64_t size, int *file);
/* Refuses any other kind of file. */
ze_result_t sl_shared_file_inspect(int file, uint64_t *key, uint64_t *size);

/* How another process finds the file. Applications that pass descriptors over a socket replace the first member. */
struct sl_file_reference {
    int32_t file;
    int32_t owners_file;
    uint32_t owner; /* a process ID */
    uint32_t format;
    uint64_t key;
};

struct sl_file_reference sl_file_reference_to(int file, uint64_t key);
/* Likewise, for a file whose key is not at hand. */
ze_result_t sl_shared_file_refer(int file, struct sl_file_reference *reference);
bool sl_file_reference_is_ours(const struct sl_file_reference *reference);
/* Gives a descriptor for the caller to close. */
ze_result_t sl_shared_file_open(const struct sl_file_reference *reference, int *file);
