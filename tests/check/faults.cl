/* One planted fault for each value of `fault`; none for 0. Tests find a fault's line by the word in its comment. */
kernel void faults(global int *data, local int *dynamic, global int *other, int fault)
{
    local int slots[64];
    int own[4] = {0};
    int me = get_local_id(0), id = get_global_id(0);
    slots[me] = id;
    dynamic[me] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    int value = slots[63 - me] + dynamic[63 - me] + own[me % 4];
    if (fault == 1)
        value += data[id + 1]; /* global */
    if (fault == 2)
        value += slots[me - 1]; /* local */
    if (fault == 3)
        own[me == 5 ? 4 : 0] = 1; /* private */
    if (fault == 4)
        value += dynamic[me + 1]; /* argument */
    if (fault == 5 || fault == 6)
        other[id] = 1; /* other */
    if (fault == 7 && me < 40)
        barrier(CLK_LOCAL_MEM_FENCE); /* barrier */
    if (fault == 8)
        slots[me] = value + 1; /* race */
    data[id] = value + own[0];
}
