// Copies in and out of local memory, plain and strided, of more and of fewer elements than the group has work-items.
kernel void run(global int *out, global const int *in)
{
    local int tile[12];
    size_t group = get_group_id(0);
    event_t event = async_work_group_copy(tile, in + 9 * group, 9, 0);
    event = async_work_group_strided_copy(tile + 9, in + group, 3, 5, event);
    wait_group_events(1, &event);
    if (get_local_id(0) == 0)
        tile[0] += tile[11];
    barrier(CLK_LOCAL_MEM_FENCE);
    event = async_work_group_strided_copy(out + group, tile, 12, 2, 0);
    wait_group_events(1, &event);
}

// A vector of three is copied as one of four.
kernel void padded(global int3 *out, global const int3 *in)
{
    local int3 tile[2];
    event_t event = async_work_group_copy(tile, in, 2, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy(out, tile, 2, 0);
    wait_group_events(1, &event);
}

/*!
[config]
kernel_name: run

[test]
name: vectors of three
kernel_name: padded
global_size: 3
local_size: 3
arg_out: 0 buffer int[8] 1 2 3 4 5 6 7 8
arg_in: 1 buffer int[8] 1 2 3 4 5 6 7 8

[test]
name: 2 groups of 7
global_size: 14
local_size: 7
arg_out: 0 buffer int[24] 30 40 11 20 12 21 13 22 14 23 15 24 16 25 17 26 18 27 10 11 15 16 20 21
arg_in: 1 buffer int[18] 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27
!*/
