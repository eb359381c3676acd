/* Heat diffusion over MPI, one rank a device. MPI sends the edge rows straight from Level Zero's memory. */
#include "common.h"

#include <mpi.h>
#include <sched.h>
#include <string.h>

enum { WIDTH = 256, HEIGHT = 240, STEPS = 100, GROUP_WIDTH = 64 };

/* Rows 0 and HEIGHT + 1 of the whole grid, and its first and last columns, never change. */
static void initialise(float *grid, int first_row, int rows)
{
    for (int i = 0; i < (rows + 2) * WIDTH; i++)
        grid[i] = (float)((first_row + i / WIDTH) * (i % WIDTH) % 101);
}

static void exchange(float *part, int rows, int rank, int ranks)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(part + WIDTH, WIDTH, MPI_FLOAT, above, 0, part + (rows + 1) * WIDTH, WIDTH, MPI_FLOAT, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(part + rows * WIDTH, WIDTH, MPI_FLOAT, below, 0, part, WIDTH, MPI_FLOAT, above, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void step_on_device(struct device *device, float *next, float *last, int rows)
{
    ze_group_count_t groups = {WIDTH / GROUP_WIDTH, rows, 1};
    CHECK(zeKernelSetGroupSize(device->kernel, GROUP_WIDTH, 1, 1));
    CHECK(zeKernelSetArgumentValue(device->kernel, 0, sizeof next, &next));
    CHECK(zeKernelSetArgumentValue(device->kernel, 1, sizeof last, &last));
    CHECK(zeKernelSetArgumentValue(device->kernel, 2, sizeof(int), &(int){WIDTH}));
    CHECK(zeCommandListReset(device->list));
    CHECK(zeCommandListAppendLaunchKernel(device->list, device->kernel, &groups, NULL, 0, NULL));
    CHECK(zeCommandListClose(device->list));
    submit(device);
    finish(device);
}

/* The whole grid on the host, as one rank would compute it. The same additions give the same bits. */
static bool matches_one_rank(const float *part, int first_row, int rows)
{
    static float grids[2][(HEIGHT + 2) * WIDTH];
    initialise(grids[0], 0, HEIGHT);
    initialise(grids[1], 0, HEIGHT);
    for (int step = 0; step < STEPS; step++) {
        const float *last = grids[step % 2];
        for (int i = WIDTH; i < (HEIGHT + 1) * WIDTH; i++) {
            if (i % WIDTH > 0 && i % WIDTH < WIDTH - 1)
                grids[(step + 1) % 2][i] = 0.25F * (last[i - WIDTH] + last[i + WIDTH] + last[i - 1] + last[i + 1]);
        }
    }
    bool right = true;
    for (int i = WIDTH; i < (rows + 1) * WIDTH; i++)
        right &= part[i] == grids[STEPS % 2][first_row * WIDTH + i];
    return right;
}

static bool diffuse(struct device *device, int rank, int ranks)
{
    int first_row = HEIGHT * rank / ranks;
    int rows = HEIGHT * (rank + 1) / ranks - first_row;
    float *parts[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = allocate_shared(device, sizeof(float) * (rows + 2) * WIDTH);
        initialise(parts[i], first_row, rows);
    }
    for (int step = 0; step < STEPS; step++) {
        step_on_device(device, parts[(step + 1) % 2], parts[step % 2], rows);
        exchange(parts[(step + 1) % 2], rows, rank, ranks);
    }
    bool right = matches_one_rank(parts[STEPS % 2], first_row, rows);
    for (int i = 0; i < 2; i++)
        CHECK(zeMemFree(device->context, parts[i]));
    return right;
}

/* The CPU driver uses every core that the process may use. So ranks that were started with the same cores divide them,
 * before zeInit. Ranks that mpiexec has bound apart stay as they are. */
static void keep_to_own_cores(MPI_Comm machine, char *description, size_t size)
{
    cpu_set_t given, own;
    int first = 0, place, sharers;
    MPI_Comm sharing;
    CPU_ZERO(&own);
    if (sched_getaffinity(0, sizeof given, &given) != 0)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    while (!CPU_ISSET(first, &given))
        first++;
    MPI_Comm_split(machine, first, 0, &sharing);
    MPI_Comm_rank(sharing, &place);
    MPI_Comm_size(sharing, &sharers);
    MPI_Comm_free(&sharing);

    int start = place * CPU_COUNT(&given) / sharers;
    int end = (place + 1) * CPU_COUNT(&given) / sharers;
    for (int core = first, index = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &given))
            continue;
        if (index == start || (index > start && index < end)) {
            CPU_SET(core, &own);
            size_t length = strlen(description);
            snprintf(description + length, size - length, " %d", core);
        }
        index++;
    }
    if (sched_setaffinity(0, sizeof own, &own) != 0)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    int rank, ranks, rank_on_machine;
    MPI_Comm machine;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_on_machine);
    char cores[4 * CPU_SETSIZE] = "";
    keep_to_own_cores(machine, cores, sizeof cores);
    MPI_Comm_free(&machine);
    if (ranks > HEIGHT) {
        fprintf(stderr, "at most %d ranks can share the grid\n", HEIGHT);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    /* Each GPU gets one rank of its machine. The CPU, which comes last, gets the rest. */
    struct device devices[MAX_DEVICES];
    int count = (int)open_devices("halo", devices);
    struct device *device = &devices[rank_on_machine < count ? rank_on_machine : count - 1];
    bool right = diffuse(device, rank, ranks);
    printf("rank %d of %d (%d on its machine, cores%s) on %s: %s\n", rank, ranks, rank_on_machine, cores, device->name,
           right ? "result correct" : "RESULT WRONG");
    fflush(stdout);
    for (int i = 0; i < count; i++)
        close_device(&devices[i]);
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
