/* Tracers, whose callbacks run before and after API calls. SPDX-License-Identifier: MIT */
#pragma once

#include "../ze_api.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef ZEL_API_TRACING_NAME
#define ZEL_API_TRACING_NAME "ZEL_api_tracing"
#endif

typedef struct _zel_tracer_handle_t *zel_tracer_handle_t;
typedef ze_callbacks_t zel_core_callbacks_t;

typedef enum _zel_api_tracing_version_t {
    ZEL_API_TRACING_VERSION_1_0 = ZE_MAKE_VERSION(1, 0),
    ZEL_API_TRACING_VERSION_CURRENT = ZE_MAKE_VERSION(1, 0),
    ZEL_API_TRACING_VERSION_FORCE_UINT32 = 0x7fffffff
} zel_api_tracing_version_t;

typedef enum _zel_structure_type_t {
    ZEL_STRUCTURE_TYPE_TRACER_DESC = 1,
    ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC = 1,
    ZEL_STRUCTURE_TYPE_FORCE_UINT32 = 0x7fffffff
} zel_structure_type_t;

typedef struct _zel_tracer_desc_t {
    zel_structure_type_t stype;
    const void *pNext;
    void *pUserData; /* passed to every callback */
} zel_tracer_desc_t;

/* A new tracer is disabled and has no callbacks. */
ZE_APIEXPORT ze_result_t ZE_APICALL zelTracerCreate(const zel_tracer_desc_t *desc, zel_tracer_handle_t *phTracer);
/* The tracer must be disabled. This waits for the calls that are still running its callbacks. */
ZE_APIEXPORT ze_result_t ZE_APICALL zelTracerDestroy(zel_tracer_handle_t hTracer);
/* Callbacks can be set only while the tracer is disabled. */
ZE_APIEXPORT ze_result_t ZE_APICALL zelTracerSetPrologues(zel_tracer_handle_t hTracer, zel_core_callbacks_t *pCoreCbs);
ZE_APIEXPORT ze_result_t ZE_APICALL zelTracerSetEpilogues(zel_tracer_handle_t hTracer, zel_core_callbacks_t *pCoreCbs);
ZE_APIEXPORT ze_result_t ZE_APICALL zelTracerSetEnabled(zel_tracer_handle_t hTracer, ze_bool_t enable);

#ifdef __cplusplus
}
#endif
