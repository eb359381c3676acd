/* Each group adds its values up in local memory, and then adds its sum to the total. */
kernel void reduction(global uint *total, global const uint *values, local uint *sums)
{
    uint me = get_local_id(0);
    sums[me] = values[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            sums[me] += sums[me + step];
    }
    if (me == 0)
        atomic_add(total, sums[0]);
}
