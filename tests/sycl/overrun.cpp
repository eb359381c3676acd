// Writes one element past its allocation, for `sealevel check` to find.
#include <sycl/sycl.hpp>

int main()
{
    sycl::queue queue;
    int *numbers = sycl::malloc_device<int>(100, queue);
    queue.parallel_for(101, [=](sycl::id<1> i) { numbers[i] = 1; }).wait();
    sycl::free(numbers, queue);
}
