/* Encodes packets of Perfetto's protobuf format. A trace is a mere run of them, so processes can share a file. */
#pragma once

#include "base/macros.h"

enum { SL_LONGEST_NAME = 1000, SL_LONGEST_PACKET = SL_LONGEST_NAME + 200 };

/* Each writes one packet at `out` and returns its end. A `sequence` is a nonzero number for one writer. */
uint8_t *sl_encode_process_track(uint8_t *out, uint32_t sequence, uint64_t track, uint64_t process, const char *name);
uint8_t *sl_encode_thread_track(uint8_t *out, uint32_t sequence, uint64_t track, uint64_t process, uint64_t thread);
uint8_t *sl_encode_named_track(uint8_t *out, uint32_t sequence, uint64_t track, uint64_t parent, const char *name);
uint8_t *sl_encode_begin(uint8_t *out, uint32_t sequence, uint64_t track, uint64_t time, const char *name);
/* `result` may be NULL. */
uint8_t *sl_encode_end(uint8_t *out, uint32_t sequence, uint64_t track, uint64_t time, const char *result);
