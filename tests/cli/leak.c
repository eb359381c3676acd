/* Succeeds, but never destroys its context. */
#include <level_zero/ze_api.h>

int main(void)
{
    ze_driver_handle_t driver;
    ze_context_handle_t context;
    return zeInit(0) || zeDriverGet(&(uint32_t){1}, &driver) ||
           zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context);
}
