/* How the loader and the layers describe themselves. */
#pragma once

#include <loader/ze_loader.h>
#include <stdio.h>

/* Every component exports this. */
ZE_DLLEXPORT ze_result_t ZE_APICALL zelLoaderGetVersion(zel_component_version_t *version);

/* Clients turn features on by the library version, so it is that of the upstream release that we stand in for. */
static inline ze_result_t sl_describe_component(const char *name, zel_component_version_t *version)
{
    if (!version)
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    *version = (zel_component_version_t){.spec_version = ZE_API_VERSION_CURRENT,
                                         .component_lib_version = {SL_UPSTREAM_VERSION}};
    snprintf(version->component_name, sizeof version->component_name, "%s", name);
    return ZE_RESULT_SUCCESS;
}
