/* Oclgrind has neither shared virtual memory nor SPIR-V. These take the place of the calls that harness/cl.c makes for
 * them: a "pointer" is a buffer, and a module is OpenCL C. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

enum { MOST_BUFFERS = 64 };

static cl_mem buffers[MOST_BUFFERS];
static int buffer_count;

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    (void)alignment;
    if (buffer_count == MOST_BUFFERS)
        return NULL;
    return buffers[buffer_count++] = clCreateBuffer(context, flags, size, NULL, NULL);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr, const void *src_ptr,
                          size_t size, cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    for (int i = 0; i < buffer_count; i++)
        if (buffers[i] == dst_ptr)
            return clEnqueueWriteBuffer(command_queue, buffers[i], blocking_copy, 0, size, src_ptr,
                                        num_events_in_wait_list, event_wait_list, event);
    return clEnqueueReadBuffer(command_queue, (cl_mem)src_ptr, blocking_copy, 0, size, dst_ptr, num_events_in_wait_list,
                               event_wait_list, event);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    return clSetKernelArg(kernel, arg_index, sizeof(cl_mem), (const void *)&arg_value);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *errcode_ret)
{
    const char *source = il;
    return clCreateProgramWithSource(context, 1, &source, &length, errcode_ret);
}
