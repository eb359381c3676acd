#include <ze_api.h>

ZE_DLLEXPORT ze_result_t mock_client_start(void)
{
    return zeInit(0);
}
