// As DPC++ wraps a kernel whose range it has rounded: up, or down so that a work-item stands for several.
kernel void run(global int *visits, global int *rounds, ulong width, ulong height)
{
    size_t first_x = get_global_id(0), first_y = get_global_id(1), step_x = get_global_size(0), step_y = get_global_size(1);
    size_t x = first_x, y = first_y;
    int count = 0;
    for (bool more = x < width & y < height; more; count++) {
        visits[y * width + x] += 1;
        bool down = y + step_y < height, across = x + step_x < width;
        y = down ? y + step_y : first_y;
        x = down ? x : across ? x + step_x : first_x;
        more = down | across;
    }
    atomic_add(rounds, count);
}

/*!
[config]
kernel_name: run
dimensions: 2
local_size: 8 1

[test]
name: rounded up
global_size: 136 4
arg_in: 0 buffer int[393] repeat 0
arg_out: 0 buffer int[393] repeat 1
arg_in: 1 buffer int[1] 0
arg_out: 1 buffer int[1] 393
arg_in: 2 ulong 131
arg_in: 3 ulong 3

[test]
name: several for each work-item
global_size: 128 2
arg_in: 0 buffer int[1005] repeat 0
arg_out: 0 buffer int[1005] repeat 1
arg_in: 1 buffer int[1] 0
arg_out: 1 buffer int[1] 1005
arg_in: 2 ulong 201
arg_in: 3 ulong 5
!*/
