// Level Zero does not promise recursion, but C++ compilers let it through: a function that calls itself, and two that
// call each other.
int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((noinline)) int steps(int n);

__attribute__((noinline)) int step_from_odd(int n)
{
    return n == 1 ? 0 : 1 + steps(3 * n + 1);
}

int steps(int n)
{
    return n % 2 ? step_from_odd(n) : 1 + steps(n / 2);
}

kernel void run(global int *out)
{
    int i = get_global_id(0);
    out[i] = 100 * fibonacci(i) + steps(i % 6 + 1);
}

/*!
[config]
kernel_name: run
spirv_validate: false

[test]
name: 7 work-items
global_size: 7
arg_out: 0 buffer int[7] 0 101 107 202 305 508 800
!*/
