/* Each kernel but the first has one fault, for `sealevel check` to find. All run as 2 groups of 64 work-items, and `data`
 * has an int for each. */

kernel void none(global int *data)
{
    local int slots[64];
    int me = get_local_id(0), id = get_global_id(0);
    slots[me] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = slots[63 - me];
}

kernel void global_overrun(global int *data)
{
    int id = get_global_id(0);
    data[id + 1] = id;
}

kernel void local_overrun(global int *data)
{
    local int slots[64];
    int me = get_local_id(0), id = get_global_id(0);
    slots[me] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = slots[64 - me];
}

kernel void private_overrun(global int *data)
{
    int digits[2] = {0}, count = 0, id = get_global_id(0);
    for (int rest = id; rest; rest /= 10)
        digits[count++] = rest % 10;
    data[id] = digits[0];
}

/* The host has freed `data`. */
kernel void use_after_free(global int *data)
{
    data[get_global_id(0)] = 1;
}

kernel void divergent_barrier(global int *data)
{
    if (get_local_id(0) < 40)
        barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = 1;
}

kernel void race(global int *data)
{
    local int total;
    if (get_local_id(0) == 0)
        total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = get_local_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = total;
}

/* The host then reads `data` without a copy. */
kernel void host_access(global int *data)
{
    data[get_global_id(0)] = 1;
}
