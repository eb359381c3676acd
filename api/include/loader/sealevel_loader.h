/* What Sealevel's loader offers beyond upstream's. A program that must also run on that one finds it with dlsym.
 * SPDX-License-Identifier: MIT */
#pragma once

#include "../ze_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum sealevel_driver_state_t {
    SEALEVEL_DRIVER_STATE_NOT_FOUND = 0, /* a name that is always tried, and is not installed */
    SEALEVEL_DRIVER_STATE_NOT_TRIED = 1, /* no call has asked for its type of device */
    SEALEVEL_DRIVER_STATE_FAILED = 2,
    SEALEVEL_DRIVER_STATE_STARTED = 3,
    SEALEVEL_DRIVER_STATE_FORCE_UINT32 = 0x7fffffff
} sealevel_driver_state_t;

typedef struct sealevel_driver_file_t {
    sealevel_driver_state_t state;
    char path[1024];
    char reason[512]; /* why it has not started, or empty */
} sealevel_driver_file_t;

/* The files that the loader considers as drivers, and what the initialisations so far have made of each.
 * `pCount` and `pFiles` work as in zeDriverGet. */
ZE_APIEXPORT ze_result_t ZE_APICALL sealevelLoaderGetDriverFiles(uint32_t *pCount, sealevel_driver_file_t *pFiles);

/* A driver may export this. The loader calls it after a failed initialisation, on the same thread, and copies the
 * text, which may be null, into `reason`. */
ZE_DLLEXPORT const char *ZE_APICALL sealevelDriverGetInitFailure(void);

#ifdef __cplusplus
}
#endif
