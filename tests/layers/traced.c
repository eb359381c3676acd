/* usage: traced MODULE KERNEL ENDING
 * Runs a kernel of two arguments three times, and then ends in one of the ways that a trace must survive. */
#include <level_zero/ze_api.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) ((call) == ZE_RESULT_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(99)))

static ze_context_handle_t context;
static ze_device_handle_t device;
static ze_command_list_handle_t list;

static ze_kernel_handle_t load(const char *path, const char *name)
{
    static uint8_t spirv[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file)
        exit(99);
    ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                             .inputSize = fread(spirv, 1, sizeof spirv, file),
                             .pInputModule = spirv};
    fclose(file);
    static ze_module_handle_t module;
    ze_kernel_handle_t kernel;
    OK(zeModuleCreate(context, device, &desc, &module, NULL));
    OK(zeKernelCreate(module, &(ze_kernel_desc_t){.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name},
                      &kernel));
    return kernel;
}

static void run_kernel(const char *path, const char *name)
{
    ze_driver_handle_t driver;
    void *state;
    OK(zeInit(0));
    OK(zeDriverGet(&(uint32_t){1}, &driver));
    OK(zeDeviceGet(driver, &(uint32_t){1}, &device));
    OK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    OK(zeCommandListCreateImmediate(context, device,
                                    &(ze_command_queue_desc_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC}, &list));
    OK(zeMemAllocHost(context, &(ze_host_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC}, 8, 8,
                      &state));
    static ze_kernel_handle_t kernel;
    kernel = load(path, name);
    OK(zeKernelSetArgumentValue(kernel, 0, sizeof state, (void *)&state));
    OK(zeKernelSetArgumentValue(kernel, 1, sizeof(uint32_t), &(uint32_t){1000}));
    for (int i = 0; i < 3; i++)
        OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    OK(zeCommandListHostSynchronize(list, UINT64_MAX));
}

static void die(void *unused)
{
    (void)unused;
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 99;
    run_kernel(argv[1], argv[2]);
    const char *ending = argv[3];
    if (strcmp(ending, "die-in-a-call") == 0) {
        ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
        OK(zeCommandListDestroy(list));
        OK(zeCommandListCreateImmediate(context, device, &desc, &list));
        OK(zeCommandListAppendHostFunction(list, die, NULL, NULL, NULL, 0, NULL));
    }
    if (strcmp(ending, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(ending, "fork") == 0) {
        pid_t child = fork();
        OK(zeContextGetStatus(context));
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
    return 0;
}
