/* One job shared among all devices of all drivers, CPU and GPUs together: counting primes. Each device has a thread
 * that takes the next piece when it is done with the last, so faster devices do more. */
#include "common.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PIECES = 64, ODD_NUMBERS_PER_PIECE = 1 << 14, GROUP_SIZE = 256, END = 3 + 2 * PIECES * ODD_NUMBERS_PER_PIECE };

struct share {
    struct device *device;
    pthread_t thread;
    uint32_t first_piece;
    uint32_t pieces;
    uint32_t primes;
};

static atomic_uint next_piece;

static void *work(void *argument)
{
    struct share *share = argument;
    struct device *device = share->device;
    uint32_t *primes = allocate_shared(device, sizeof *primes);
    *primes = 0;
    CHECK(zeKernelSetGroupSize(device->kernel, GROUP_SIZE, 1, 1));
    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof primes, &primes));
    for (uint32_t piece = share->first_piece; piece < PIECES; piece = next_piece++) {
        uint32_t first = 3 + 2 * piece * ODD_NUMBERS_PER_PIECE;
        ze_group_count_t groups = {ODD_NUMBERS_PER_PIECE / GROUP_SIZE, 1, 1};
        CHECK(zeKernelSetArgumentValue(device->kernel, 1, sizeof first, &first));
        CHECK(zeCommandListReset(device->list));
        CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &groups, NULL, 0, NULL));
        CHECK(zeCommandListClose(device->list));
        submit(device);
        finish(device);
        share->pieces++;
    }
    share->primes = *primes;
    CHECK(zeMemFree(device->context, primes));
    return NULL;
}

static uint32_t sieve_odd_primes(void)
{
    static bool composite[END];
    uint32_t primes = 0;
    for (uint64_t number = 3; number < END; number += 2) {
        if (composite[number])
            continue;
        primes++;
        for (uint64_t multiple = number * number; multiple < END; multiple += 2 * number)
            composite[multiple] = true;
    }
    return primes;
}

int main(void)
{
    struct device devices[MAX_DEVICES];
    struct share shares[MAX_DEVICES];
    uint32_t count = open_devices("all_devices", devices);
    next_piece = count;
    for (uint32_t i = 0; i < count; i++) {
        shares[i] = (struct share){.device = &devices[i], .first_piece = i};
        if (pthread_create(&shares[i].thread, NULL, work, &shares[i]) != 0) {
            fputs("cannot start a thread\n", stderr);
            exit(EXIT_FAILURE);
        }
    }
    uint32_t primes = 0;
    for (uint32_t i = 0; i < count; i++) {
        pthread_join(shares[i].thread, NULL);
        printf("%s: %u of %d pieces\n", devices[i].name, shares[i].pieces, PIECES);
        primes += shares[i].primes;
        close_device(&devices[i]);
    }
    bool right = primes == sieve_odd_primes();
    printf("%u odd primes below %d: %s\n", primes, END, right ? "result correct" : "RESULT WRONG");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
