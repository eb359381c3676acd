/* Each device is a vertex. The driver knows of no link between two, so there are no edges. */
#include "runtime/driver.h"

#include <string.h>

static struct sl_device *device_of(ze_fabric_vertex_handle_t hVertex)
{
    return ((struct sl_component *)hVertex)->device;
}

ze_result_t sl_zeDeviceGetFabricVertexExp(ze_device_handle_t hDevice, ze_fabric_vertex_handle_t *phVertex)
{
    *phVertex = (ze_fabric_vertex_handle_t)&sl_device_from_handle(hDevice)->processor;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricVertexGetExp(ze_driver_handle_t hDriver, uint32_t *pCount, ze_fabric_vertex_handle_t *phVertices)
{
    uint32_t count = sl_answer_count(pCount, phVertices, sl_driver.device_count);
    for (uint32_t i = 0; i < count; i++)
        SL_TRY(sl_zeDeviceGetFabricVertexExp(sl_device_to_handle(&sl_driver.devices[i]), &phVertices[i]));
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricVertexGetSubVerticesExp(ze_fabric_vertex_handle_t hVertex, uint32_t *pCount,
                                               ze_fabric_vertex_handle_t *phSubvertices)
{
    return sl_zeDeviceGetSubDevices(sl_device_to_handle(device_of(hVertex)), pCount, NULL);
}

ze_result_t sl_zeFabricVertexGetDeviceExp(ze_fabric_vertex_handle_t hVertex, ze_device_handle_t *phDevice)
{
    *phDevice = sl_device_to_handle(device_of(hVertex));
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricVertexGetPropertiesExp(ze_fabric_vertex_handle_t hVertex,
                                              ze_fabric_vertex_exp_properties_t *pVertexProperties)
{
    const struct sl_capabilities *caps = device_of(hVertex)->capabilities;
    const struct sl_pci_address *pci = &caps->pci;
    memcpy(pVertexProperties->uuid.id, caps->uuid, sizeof caps->uuid);
    pVertexProperties->type = ZE_FABRIC_VERTEX_EXP_TYPE_DEVICE;
    pVertexProperties->remote = false;
    pVertexProperties->address =
        pci->present ? (ze_fabric_vertex_pci_exp_address_t){pci->domain, pci->bus, pci->device, pci->function}
                     : (ze_fabric_vertex_pci_exp_address_t){UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFabricEdgeGetExp(ze_fabric_vertex_handle_t hVertexA, ze_fabric_vertex_handle_t hVertexB,
                                  uint32_t *pCount, ze_fabric_edge_handle_t *phEdges)
{
    *pCount = 0;
    return ZE_RESULT_SUCCESS;
}
