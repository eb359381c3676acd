/* A loop whose length differs, a lookup, a division by an argument, and sums that may be fused. */
kernel void mingle(global float *out, global const float *table, uint modulus, int rounds)
{
    uint key = get_global_id(0);
    float sum = 0;
    for (int round = key % 3; round < rounds; round++) {
        key = key * 5 + 1;
        float entry = table[key % modulus];
        float product = entry * table[round];
        float square = sum * sum;
        sum = (product - square) / (2 + entry) + rsqrt(1 + square);
    }
    out[get_global_id(0)] = sum;
}

/* Each group adds its inputs' remainders in a tree. */
kernel void gather_up(global uint *out, uint modulus)
{
    local uint sums[64];
    size_t id = get_local_id(0);
    sums[id] = get_global_id(0) % modulus;
    for (size_t step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id % (2 * step) == 0)
            sums[id] += sums[id + step];
    }
    if (id == 0)
        out[get_group_id(0)] = sums[0];
}
