/* How code that was compiled for checking tells the CPU back end what it is about to do. `item` is the work-item's
 * number in its group, x fastest. `place` is "FILE:LINE" or "", and its address tells one instruction from another. */
#pragma once

#include <stdint.h>

#define SL_CHECK_ARCHITECTURE "check"

enum sl_access_flag {
    SL_ACCESS_WRITES = 1 << 0,
    SL_ACCESS_ATOMIC = 1 << 1,
    SL_ACCESS_HAS_VALUE = 1 << 2, /* `value` holds the bytes that it stores */
    SL_ACCESS_BLOCK = 1 << 3,     /* a copy or fill of any size */
};

/* What the compiler knows of the object that an address was derived from. */
enum sl_origin_kind {
    SL_ORIGIN_POINTER, /* only a pointer into it */
    SL_ORIGIN_PRIVATE, /* for these three, its start and its size */
    SL_ORIGIN_LOCAL,
    SL_ORIGIN_CONSTANT,
    SL_ORIGIN_LOCAL_ARGUMENT, /* its start, and for a size its offset in the dynamic local memory */
};

struct sl_access_site {
    const char *place;
    uint32_t flags;       /* enum sl_access_flag */
    uint32_t origin_kind; /* enum sl_origin_kind */
};

/* Returns the address to use in its place; NULL if a block copy or fill must not take place. */
void *sl_host_check_access(const struct sl_access_site *site, void *address, uint64_t size, const void *origin,
                           uint64_t origin_size, uint64_t value, uint32_t item, uint32_t is_local);
/* Before a barrier of the group, and with NULL before the work-item ends. */
void sl_host_check_barrier(const char *place, uint32_t item);
void sl_host_check_sub_group_barrier(uint32_t sub_group, uint32_t item);
