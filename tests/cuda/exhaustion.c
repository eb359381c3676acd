/* Takes all of the GPU's memory, so it runs with no other test beside it. */
#include "gpu.h"

enum { MOST_PIECES = 1024 };

static void exhausted_memory_is_an_error_and_the_context_lives_on(void **state)
{
    (void)state;
    const struct gpu *gpu = require_gpu();
    const size_t piece = (size_t)1 << 30;
    uint32_t *word = allocate_words(gpu, 1);
    add_on_gpu(gpu, word, 1, 1);

    void *pieces[MOST_PIECES];
    size_t count = 0;
    ze_result_t result;
    while ((result = try_allocate(gpu, ZE_MEMORY_TYPE_DEVICE, piece, &pieces[count])) == ZE_RESULT_SUCCESS)
        assert_true(++count < MOST_PIECES);
    assert_int_equal(result, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    assert_true(count > 0);
    add_on_gpu(gpu, word, 1, 1);

    while (count)
        assert_success(zeMemFree(gpu->context, pieces[--count]));
    assert_success(zeMemFree(gpu->context, allocate_device(gpu, piece)));
    add_on_gpu(gpu, word, 1, 1);
    assert_int_equal(*word, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(exhausted_memory_is_an_error_and_the_context_lives_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
