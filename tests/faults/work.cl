kernel void count(global uint *counts)
{
    counts[get_global_id(0)]++;
}

/* Needs a worker's scratch memory. */
kernel __attribute__((reqd_work_group_size(16, 1, 1))) void count_in_groups(global uint *counts)
{
    local uint mirrored[16];
    mirrored[15 - get_local_id(0)] = counts[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[get_global_id(0) ^ 15] = mirrored[get_local_id(0)] + 1;
}

kernel void spin(volatile global uint *counts)
{
    while (!counts[0]) {
    }
}
