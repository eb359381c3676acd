// Commits the fault that it is named, or with no name all of them:
//
//     icpx -fsycl -g -O0 faults.cpp -o faults && sealevel check -- ./faults usm_overrun
#include <cstdio>
#include <cstring>
#include <sycl/sycl.hpp>

using sycl::id, sycl::nd_item;

static const sycl::nd_range<1> two_groups(100, 50);

static void usm_overrun(sycl::queue &queue, int *numbers)
{
    queue.parallel_for<class usm>(101, [=](id<1> i) { numbers[i] = 1; });
}

static void accessor_overrun(sycl::queue &queue, int *)
{
    sycl::buffer<int> buffer(100);
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor cells(buffer, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for<class accessor>(100, [=](id<1> i) { cells[i + 1] = 1; });
    });
}

static void local_overrun(sycl::queue &queue, int *)
{
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> tile(49, handler), spare(50, handler);
        handler.parallel_for<class local>(two_groups, [=](nd_item<1> item) {
            spare[item.get_local_id()] = 0;
            tile[item.get_local_id()] = 1;
        });
    });
}

static void private_overrun(sycl::queue &queue, int *numbers)
{
    queue.parallel_for<class own>(100, [=](id<1> i) {
        std::array<int, 4> table = {2, 3, 5, 7};
        numbers[i] = table[i / 20];
    });
}

static void use_after_free(sycl::queue &queue, int *)
{
    int *counter = sycl::malloc_shared<int>(1, queue);
    sycl::free(counter, queue);
    queue.single_task<class freed>(
        [=] { sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(*counter).fetch_add(1); });
}

static void divergent_barrier(sycl::queue &queue, int *)
{
    queue.parallel_for<class divergent>(two_groups, [=](nd_item<1> item) {
        if (item.get_local_id(0) < 40)
            sycl::group_barrier(item.get_group());
    });
}

static void race(sycl::queue &queue, int *)
{
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<size_t> winner(1, handler);
        handler.parallel_for<class racing>(two_groups, [=](nd_item<1> item) { winner[0] = item.get_local_id(0); });
    });
}

static void host_access(sycl::queue &, int *numbers)
{
    numbers[3] = 1;
}

int main(int argc, char **argv)
{
    const std::pair<const char *, void (*)(sycl::queue &, int *)> faults[] = {
        {"usm_overrun", usm_overrun},
        {"accessor_overrun", accessor_overrun},
        {"local_overrun", local_overrun},
        {"private_overrun", private_overrun},
        {"use_after_free", use_after_free},
        {"divergent_barrier", divergent_barrier},
        {"race", race},
        {"host_access", host_access},
    };
    sycl::queue queue;
    int *numbers = sycl::malloc_device<int>(100, queue);
    for (auto [name, commit] : faults) {
        if (argc > 1 && std::strcmp(argv[1], name) != 0)
            continue;
        commit(queue, numbers);
        queue.wait();
        std::printf("%s has run\n", name);
    }
    sycl::free(numbers, queue);
}
