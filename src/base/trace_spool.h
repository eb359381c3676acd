/* Where a thread keeps its newest records until they go to the trace. Under `sealevel trace` each is a mapped file in a
 * folder that SEALEVEL_TRACE_SPOOL names, so that the command can save them if the process dies. */
#pragma once

#include <stdint.h>

/* A file's name starts with its process's ID. This one says that a write to the trace has failed. */
#define SL_SPOOL_FAILURE "failed"

struct sl_spool {
    _Atomic uint32_t used; /* by whole packets */
    uint8_t bytes[(64 << 10) - sizeof(uint32_t)];
};
