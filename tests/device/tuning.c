/* A kernel that runs for long may be compiled again. tests/cpu/tuning.py makes sure that it is. */
#include "fixture.h"

enum { GROUP_SIZE = 64, GROUPS = 65, ITEMS = GROUPS * GROUP_SIZE, TABLE_SIZE = 1000 };

static kernel_t new_tuned_kernel(const char *name, void *out)
{
    kernel_t kernel = kernel_in(new_module("tuning"), name);
    assert_ok(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
    set_argument(kernel, 0, out);
    return kernel;
}

DEVICE_TEST(tuned_code_gives_the_same_bits_each_time)
{
    const char *setting = getenv("SEALEVEL_TEST_LAUNCHES");
    uint64_t launches = setting ? strtoull(setting, NULL, 10) : 10;
    float *out = zeroed(ITEMS * sizeof *out);
    float *table = zeroed(TABLE_SIZE * sizeof *table);
    for (int i = 0; i < TABLE_SIZE; i++)
        table[i] = 1 / (float)(i % 17 + 3);
    kernel_t kernel = new_tuned_kernel("mingle", out);
    set_argument(kernel, 1, table);
    set_argument(kernel, 2, (uint32_t)TABLE_SIZE);
    set_argument(kernel, 3, 40);
    list_t list = new_synchronous_list();

    launch(list, kernel, GROUPS, NULL, NULL);
    float *first = memcpy(zeroed(ITEMS * sizeof *out), out, ITEMS * sizeof *out);
    assert_true(first[ITEMS - 1] > 0 && first[0] != first[1]);
    for (uint64_t i = 0; i < launches; i++) {
        memset(out, 0, ITEMS * sizeof *out);
        launch(list, kernel, GROUPS, NULL, NULL);
        assert_memory_equal(out, first, ITEMS * sizeof *out);
    }
}

DEVICE_TEST(tuned_code_follows_arguments_that_change)
{
    uint32_t *out = zeroed(GROUPS * sizeof *out);
    kernel_t kernel = new_tuned_kernel("gather_up", out);
    list_t list = new_synchronous_list();
    const uint32_t moduli[] = {7, 7, 1000, 7, 64, 1, 1000, 33, 7, 5};
    for (size_t i = 0; i < COUNT(moduli); i++) {
        set_argument(kernel, 1, moduli[i]);
        launch(list, kernel, GROUPS, NULL, NULL);
        for (uint32_t group = 0; group < GROUPS; group++) {
            uint32_t sum = 0;
            for (uint32_t id = 0; id < GROUP_SIZE; id++)
                sum += (group * GROUP_SIZE + id) % moduli[i];
            assert_int_equal(out[group], sum);
        }
    }
}
