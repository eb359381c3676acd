/* An application's own CUDA calls, in the same process and thread as Sealevel's. */
#include "backends/cuda/driver_api.h"
#include "gpu.h"
#include <dlfcn.h>

enum { WORDS = 64, BYTES = WORDS * sizeof(uint32_t) };

static void *cuda_function(const char *name)
{
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    assert_non_null(function);
    return function;
}

static CUcontext current_context(void)
{
    CUresult (*get_current)(CUcontext *) = cuda_function("cuCtxGetCurrent");
    CUcontext context;
    assert_int_equal(get_current(&context), CUDA_SUCCESS);
    return context;
}

/* What CUDA's runtime library does. */
static void use_primary_context(void)
{
    CUcontext context;
    assert_int_equal(sl_cuda_open_driver(), ZE_RESULT_SUCCESS);
    assert_int_equal(sl_cuda.cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    assert_int_equal(sl_cuda.cuCtxPushCurrent(context), CUDA_SUCCESS);
}

static void copy_with_cuda(void *to, const void *from)
{
    assert_int_equal(sl_cuda.cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, BYTES, NULL), CUDA_SUCCESS);
    assert_int_equal(sl_cuda.cuStreamSynchronize(NULL), CUDA_SUCCESS);
}

static void thread_keeps_its_own_cuda_context(void **state)
{
    (void)state;
    const struct gpu *gpu = require_gpu();
    uint32_t *word = allocate_words(gpu, 1);
    add_on_gpu(gpu, word, 1, 3);
    assert_null(current_context());

    CUresult (*create)(CUcontext *, unsigned, CUdevice) = cuda_function("cuCtxCreate_v2");
    CUresult (*destroy)(CUcontext) = cuda_function("cuCtxDestroy_v2");
    CUcontext own;
    assert_int_equal(create(&own, 0, 0), CUDA_SUCCESS);
    add_on_gpu(gpu, word, 1, 4);
    assert_ptr_equal(current_context(), own);
    assert_int_equal(destroy(own), CUDA_SUCCESS);
    add_on_gpu(gpu, word, 1, 5);
    assert_int_equal(*word, 12);
}

static void cuda_reaches_memory_from_level_zero(void **state)
{
    (void)state;
    const struct gpu *gpu = require_gpu();
    use_primary_context();
    uint32_t words[WORDS] = {[WORDS - 1] = 40};
    void *memory = allocate_device(gpu, BYTES);
    copy_with_cuda(memory, words);
    add_on_gpu(gpu, memory, WORDS, 2);
    copy_with_cuda(words, memory);
    assert_int_equal(words[0], 2);
    assert_int_equal(words[WORDS - 1], 42);
}

static void kernels_copies_and_fills_reach_memory_from_cuda(void **state)
{
    (void)state;
    const struct gpu *gpu = require_gpu();
    use_primary_context();
    void *memory;
    assert_int_equal(sl_cuda.cuMemAlloc((CUdeviceptr *)&memory, BYTES), CUDA_SUCCESS);

    uint32_t words[WORDS] = {7};
    ze_command_list_handle_t list = create_list(gpu, COMPUTE_GROUP);
    volatile uint32_t *release = append_hold(gpu, list);
    assert_success(zeCommandListAppendMemoryFill(list, memory, &(uint32_t){20}, sizeof words[0], BYTES, NULL, 0, NULL));
    append_copy(list, memory, words, sizeof words[0]);
    *release = 1;
    finish(list);
    add_on_gpu(gpu, memory, WORDS, 1);

    copy_with_cuda(words, memory);
    assert_int_equal(words[0], 8);
    assert_int_equal(words[WORDS - 1], 21);
    assert_int_equal(sl_cuda.cuMemFree((CUdeviceptr)memory), CUDA_SUCCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thread_keeps_its_own_cuda_context),
        cmocka_unit_test(cuda_reaches_memory_from_level_zero),
        cmocka_unit_test(kernels_copies_and_fills_reach_memory_from_cuda),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
