/* Memory in shared files: physical pages, and what goes to or comes from another process. An allocation moves into a
 * file only when it is first shared, since private pages can be huge ones, and a fork copies them. */
#include "backends/cpu/memory.h"

#include "backends/cpu/check.h"
#include "device/shared_file.h"
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE, UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static int file_of(const struct sl_memory *memory)
{
    return (int)memory->origin[SL_ORIGIN_FILE] - 1;
}

static ze_result_t check_mapping(bool has_succeeded)
{
    return has_succeeded ? ZE_RESULT_SUCCESS
                         : sl_error(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "the system refuses a mapping: %m");
}

/* ---- Virtual memory */

static uint64_t page_size(void)
{
    return sl_cpu.page_size;
}

static ze_result_t reserve(const void *hint, uint64_t size, void **address)
{
    void *start = mmap((void *)hint, size, PROT_NONE, UNBACKED, -1, 0);
    SL_TRY(check_mapping(start != MAP_FAILED));
    *address = start;
    return ZE_RESULT_SUCCESS;
}

static void release(void *address, uint64_t size)
{
    munmap(address, size);
}

static ze_result_t create_pages(struct sl_memory *pages)
{
    int file;
    SL_TRY(sl_cpu_charge(pages));
    ze_result_t result = sl_shared_file_create(pages->size, &file);
    if (result == ZE_RESULT_SUCCESS)
        pages->origin[SL_ORIGIN_FILE] = (uintptr_t)file + 1;
    else
        sl_cpu_free(pages);
    return result;
}

static ze_result_t map(void *address, uint64_t size, const struct sl_memory *pages, uint64_t offset)
{
    void *start = mmap(address, size, PROT_NONE, MAP_SHARED | MAP_FIXED, file_of(pages), (off_t)offset);
    SL_TRY(check_mapping(start != MAP_FAILED));
    sl_prefer_node(start, size, sl_cpu_node_for(pages));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t unmap(void *address, uint64_t size)
{
    return check_mapping(mmap(address, size, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0) != MAP_FAILED);
}

static ze_result_t protect(const struct sl_memory *pages, void *address, uint64_t size,
                           ze_memory_access_attribute_t access)
{
    (void)pages;
    int protection = access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE  ? READ_WRITE
                     : access == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? PROT_READ
                                                                     : PROT_NONE;
    return check_mapping(mprotect(address, size, protection) == 0);
}

const struct sl_virtual_memory sl_cpu_virtual_memory = {.page_size = page_size,
                                                        .reserve = reserve,
                                                        .release = release,
                                                        .create_pages = create_pages,
                                                        .destroy_pages = sl_cpu_free,
                                                        .map = map,
                                                        .unmap = unmap,
                                                        .protect = protect};

/* ---- Sharing */

/* Only the allocation's own bytes go into the file, for the rest of its block may hold what others have left. Pages of
 * zeros stay holes. */
static ze_result_t move_into_file(const struct sl_memory *memory, int file)
{
    char *block = (char *)memory->origin[SL_ORIGIN_START];
    size_t length = memory->origin[SL_ORIGIN_LENGTH];
    char *copy = mmap(NULL, length, READ_WRITE, MAP_SHARED, file, 0);
    SL_TRY(check_mapping(copy != MAP_FAILED));
    sl_prefer_node(copy, length, sl_cpu_node_for(memory));
    for (size_t done = 0; done < memory->size; done += sl_cpu.page_size) {
        const char *piece = (const char *)memory->address + done;
        size_t size = SL_MIN(sl_cpu.page_size, memory->size - done);
        if (*piece || memcmp(piece, piece + 1, size - 1) != 0)
            memcpy(copy + (piece - block), piece, size);
    }
    ze_result_t result =
        check_mapping(mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, block) != MAP_FAILED);
    if (result != ZE_RESULT_SUCCESS)
        munmap(copy, length);
    return result;
}

static ze_result_t share(struct sl_memory *memory, int *file, uint64_t *offset)
{
    if (file_of(memory) < 0) {
        if (sl_cpu.checks)
            sl_check_open_to_host(memory);
        SL_TRY(sl_shared_file_create(memory->origin[SL_ORIGIN_LENGTH], file));
        ze_result_t result = move_into_file(memory, *file);
        if (result != ZE_RESULT_SUCCESS) {
            close(*file);
            return result;
        }
        memory->origin[SL_ORIGIN_FILE] = (uintptr_t)*file + 1;
    }
    *file = file_of(memory);
    *offset = (uintptr_t)memory->address - memory->origin[SL_ORIGIN_START];
    return ZE_RESULT_SUCCESS;
}

/* The whole file is mapped, so that the memory can be shared again at the same offset. */
static ze_result_t open_shared(int file, uint64_t offset, struct sl_memory *memory)
{
    uint64_t key;
    uint64_t length;
    SL_TRY(sl_shared_file_inspect(file, &key, &length));
    if (offset > length || memory->size > length - offset)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the shared memory is smaller than what is asked of it");
    int own_file = fcntl(file, F_DUPFD_CLOEXEC, 0);
    char *block = own_file < 0 ? MAP_FAILED : mmap(NULL, length, READ_WRITE, MAP_SHARED, file, 0);
    ze_result_t result = check_mapping(block != MAP_FAILED);
    if (result != ZE_RESULT_SUCCESS) {
        close(own_file);
        return result;
    }
    memory->address = block + offset;
    memory->page_size = sl_cpu.page_size;
    memory->origin[SL_ORIGIN_START] = (uintptr_t)block;
    memory->origin[SL_ORIGIN_LENGTH] = length;
    memory->origin[SL_ORIGIN_FILE] = (uintptr_t)own_file + 1;
    memory->origin[SL_ORIGIN_CHARGE] = 0;
    return ZE_RESULT_SUCCESS;
}

const struct sl_sharing sl_cpu_sharing = {.file_is_memory = true, .share = share, .open = open_shared};

/* ---- The CPU reaches all of the host's pages as they are. */

static ze_result_t pin(void *address, uint64_t size, bool read_only)
{
    (void)read_only;
    if (msync(address, size, MS_ASYNC) != 0)
        return sl_error(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the memory at %p is not all mapped", address);
    return ZE_RESULT_SUCCESS;
}

static void unpin(void *address, uint64_t size)
{
    (void)address, (void)size;
}

const struct sl_pinning sl_cpu_pinning = {.pin = pin, .unpin = unpin};
