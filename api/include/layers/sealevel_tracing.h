/* Sealevel's addition to the tracers: callbacks for every function, Sysman's and the Tools API's included.
 * SPDX-License-Identifier: MIT */
#pragma once

#include "zel_tracing_register_cb.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `ppArguments[i]` points to the call's argument i, which a prologue may change. `result` is 0 in a prologue, and in
 * an epilogue what the function returned. */
typedef void(ZE_APICALL *sealevel_tracer_callback_t)(const char *pFunctionName, void **ppArguments, uintptr_t result,
                                                     void *pTracerUserData, void **ppTracerInstanceUserData);

/* Sets a disabled tracer's callback for the function of that name, or with NULL for all functions. */
ZE_APIEXPORT ze_result_t ZE_APICALL sealevelTracerRegisterCallback(zel_tracer_handle_t hTracer,
                                                                   const char *pFunctionName,
                                                                   zel_tracer_reg_t callback_type,
                                                                   sealevel_tracer_callback_t pfnCallback);

#ifdef __cplusplus
}
#endif
