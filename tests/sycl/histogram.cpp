// An ordinary SYCL program: shared memory, a buffer, local memory, barriers, atomics and a reduction.
#include <sycl/sycl.hpp>

#include <iostream>
#include <vector>

constexpr size_t count = 1 << 16, bin_count = 64;

template <sycl::memory_scope scope> void add(unsigned &counter, unsigned value)
{
    sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, scope>(counter).fetch_add(value);
}

unsigned bin_of(size_t i)
{
    return (i * i >> 5) % bin_count;
}

int main()
{
    sycl::queue queue;
    unsigned *values = sycl::malloc_shared<unsigned>(count, queue);
    unsigned *sum = sycl::malloc_shared<unsigned>(1, queue);
    *sum = 0;
    sycl::event filled = queue.parallel_for(count, [=](size_t i) { values[i] = bin_of(i); });
    queue.parallel_for(sycl::range(count), filled, sycl::reduction(sum, sycl::plus<>()),
                       [=](sycl::id<1> i, auto &partial) { partial += values[i]; });

    sycl::buffer<unsigned> bins(bin_count);
    queue.submit([&](sycl::handler &handler) { handler.fill(bins.get_access(handler, sycl::write_only), 0u); });
    queue.submit([&](sycl::handler &handler) {
        handler.depends_on(filled);
        sycl::accessor totals(bins, handler);
        sycl::local_accessor<unsigned> counts(bin_count, handler);
        handler.parallel_for(sycl::nd_range<1>(count, bin_count), [=](sycl::nd_item<1> item) {
            size_t me = item.get_local_id(0);
            counts[me] = 0;
            sycl::group_barrier(item.get_group());
            add<sycl::memory_scope::work_group>(counts[values[item.get_global_id(0)]], 1);
            sycl::group_barrier(item.get_group());
            add<sycl::memory_scope::device>(totals[me], counts[me]);
        });
    });
    queue.wait_and_throw();

    std::vector<unsigned> expected(bin_count);
    unsigned expected_sum = 0;
    for (size_t i = 0; i < count; i++) {
        expected[bin_of(i)]++;
        expected_sum += bin_of(i);
    }
    sycl::host_accessor result(bins, sycl::read_only);
    bool right = *sum == expected_sum && std::equal(expected.begin(), expected.end(), result.begin());
    std::cout << queue.get_backend() << ", " << queue.get_device().get_info<sycl::info::device::name>() << ": "
              << (right ? "result correct" : "RESULT WRONG") << '\n';
    sycl::free(values, queue);
    sycl::free(sum, queue);
    return !right;
}
