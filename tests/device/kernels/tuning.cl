/* A loop whose length differs, a lookup, a division by an argument, and sums that may be fused. */
kernel void mingle(global float *out, global const float *table, uint modulus, int rounds)
{
    uint key = get_global_id(0);
    float sum = out[key];
    for (int round = key % 3; round < rounds; round++) {
        key = key * 5 + 1;
        float entry = table[key % modulus];
        float product = entry * table[round];
        float square = sum * sum;
        sum = (product - square) / (2 + entry) + rsqrt(1 + square);
    }
    for (int i = 0; i < 24; i++)
        sum += table[i] * exp(-sum);
    out[get_global_id(0)] = sum;
}

/* A loop that LLVM would reorder, and a quotient that it would estimate. */
kernel void long_sums(global float *out, global const float *table, uint length, int scale)
{
    float sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += table[get_global_id(0) + i];
    out[get_global_id(0)] = scale / sum;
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

/* Neighbours in x lie a row apart. */
kernel void across(global uint *out, uint height)
{
    uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    out[x * height + y] = 1000 * get_global_id(0) + get_global_id(1) + 7 * get_global_size(1);
}

kernel void across_in_groups(global uint *out, uint height)
{
    local uint places[64];
    uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    places[get_local_linear_id()] = 1000 * get_global_id(0) + get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[x * height + y] =
        places[get_local_id(1) * get_local_size(0) + get_local_id(0)] + 7 * get_num_groups(1) * get_local_size(1);
}
