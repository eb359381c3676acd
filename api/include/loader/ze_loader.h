/* The loader's own functions. SPDX-License-Identifier: MIT */
#pragma once

#include "../ze_api.h"
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZEL_COMPONENT_STRING_SIZE 64

typedef struct _zel_version {
    int major;
    int minor;
    int patch;
} zel_version_t;

typedef struct zel_component_version {
    char component_name[ZEL_COMPONENT_STRING_SIZE];
    ze_api_version_t spec_version;
    zel_version_t component_lib_version;
} zel_component_version_t;

typedef enum _zel_handle_type_t {
    ZEL_HANDLE_DRIVER,
    ZEL_HANDLE_DEVICE,
    ZEL_HANDLE_CONTEXT,
    ZEL_HANDLE_COMMAND_QUEUE,
    ZEL_HANDLE_COMMAND_LIST,
    ZEL_HANDLE_FENCE,
    ZEL_HANDLE_EVENT_POOL,
    ZEL_HANDLE_EVENT,
    ZEL_HANDLE_IMAGE,
    ZEL_HANDLE_MODULE,
    ZEL_HANDLE_MODULE_BUILD_LOG,
    ZEL_HANDLE_KERNEL,
    ZEL_HANDLE_SAMPLER,
    ZEL_HANDLE_PHYSICAL_MEM
} zel_handle_type_t;

typedef void (*zel_loader_teardown_callback_t)(void);
typedef void (*zel_application_teardown_callback_t)(uint32_t index);

/* The loader, then each layer that is loaded. With `versions` null it gives their number. */
ZE_APIEXPORT ze_result_t ZE_APICALL zelLoaderGetVersions(size_t *num_elems, zel_component_version_t *versions);
ZE_APIEXPORT ze_result_t ZE_APICALL zelGetLoaderVersion(zel_component_version_t *version);

/* The driver's own handle, which is what functions from zeDriverGetExtensionFunctionAddress take. */
ZE_APIEXPORT ze_result_t ZE_APICALL zelLoaderTranslateHandle(zel_handle_type_t handleType, void *handleIn,
                                                             void **handleOut);

/* Tracing stays on until each call to enable it has had its call to disable it. */
ZE_DLLEXPORT ze_result_t ZE_APICALL zelEnableTracingLayer(void);
ZE_DLLEXPORT ze_result_t ZE_APICALL zelDisableTracingLayer(void);
ZE_DLLEXPORT ze_result_t ZE_APICALL zelGetTracingLayerState(bool *enabled);

/* A driver calls this when it is being finalised. Later calls answer ZE_RESULT_ERROR_UNINITIALIZED. */
ZE_DLLEXPORT ze_result_t ZE_APICALL zelSetDriverTeardown(void);
ZE_DLLEXPORT bool ZE_APICALL zelCheckIsLoaderInTearDown(void);
/* `application_callback` runs once, when teardown begins, unless `(*loader_callback)(*index)` has cancelled it. */
ZE_DLLEXPORT ze_result_t ZE_APICALL zelRegisterTeardownCallback(zel_loader_teardown_callback_t application_callback,
                                                                zel_application_teardown_callback_t *loader_callback,
                                                                uint32_t *index);
/* Keeps the loader usable after its destructor has run at exit, until zelLoaderContextTeardown is called. */
ZE_DLLEXPORT void ZE_APICALL zelSetDelayLoaderContextTeardown(void);
ZE_DLLEXPORT void ZE_APICALL zelLoaderContextTeardown(void);

#ifdef __cplusplus
}
#endif
