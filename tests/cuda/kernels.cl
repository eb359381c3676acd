#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void add(global uint *data, uint amount)
{
    data[get_global_id(0)] += amount;
}

/* Ends when the host sets the flag. */
kernel void hold(volatile global uint *flag)
{
    while (!*flag)
        ;
}

kernel void write_to(global uint *address)
{
    *address = 1;
}

/* Each group records its own number, and the group count. */
kernel void number_groups(global uint *out)
{
    size_t count = get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    size_t group = get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
    if (get_global_id(1) / get_local_size(1) == get_group_id(1) && get_local_id(1) == 0)
        out[group] += group + count;
}

#define FIXED_WORDS (14 * 1024)

/* Counts the words that come back intact from 56 KiB of its own local memory, and from an argument's. */
kernel void use_local_memory(global uint *intact, local uint *given, uint given_words)
{
    local uint fixed[FIXED_WORDS];
    uint i, count = 0;
    for (i = get_local_id(0); i < FIXED_WORDS; i += get_local_size(0))
        fixed[i] = i * 3;
    for (i = get_local_id(0); i < given_words; i += get_local_size(0))
        given[i] = i * 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (i = get_local_id(0); i < FIXED_WORDS; i += get_local_size(0))
        count += fixed[FIXED_WORDS - 1 - i] == (FIXED_WORDS - 1 - i) * 3;
    for (i = get_local_id(0); i < given_words; i += get_local_size(0))
        count += given[given_words - 1 - i] == (given_words - 1 - i) * 5;
    atomic_add(intact, count);
}

/* Short enough to prefetch for later groups. */
kernel void shift_rows(global uint *out, global const uint *in, int width, int rows)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (y + 1 < rows && x + 1 < width)
        out[i] = in[i + width] + in[i + width + 1];
}

/* The second index may wrap, from the largest int to the least. */
kernel void add_neighbours(global uint *out, global const uint *in, uint index)
{
    *out = in[(int)index] + in[(int)(index + 1)];
}

/* Behind its guard the first index is an `or`, which differs from the sum where the guard fails. */
kernel void mark_beside_guarded(global int *out, int x, int y)
{
    if ((uint)x < 64)
        out[y * 64 + x] = 7;
    out[y * 64 + x + 1] = 9;
}

kernel void publish(global int *data, global atomic_int *flag, local atomic_int *count)
{
    *data = atomic_fetch_add_explicit(count, 1, memory_order_relaxed, memory_scope_work_group);
    atomic_store_explicit(flag, 1, memory_order_release, memory_scope_device);
    data[1] = atomic_load_explicit(flag + 1, memory_order_acquire, memory_scope_all_svm_devices);
    data[2] = atomic_exchange_explicit(flag + 2, 1, memory_order_seq_cst, memory_scope_device);
}

void __attribute__((overloadable, convergent)) __spirv_ControlBarrier(int execution, int memory, int semantics);

/* In each round, every work-item takes the value of one in a distant group, and adds one. */
kernel void pass_round(volatile global uint *values, uint rounds)
{
    enum { DEVICE = 1, ACQUIRE_RELEASE_GLOBAL = 0x208 };
    size_t own = get_global_id(0), other = (own + get_global_size(0) / 2) % get_global_size(0);
    while (rounds--) {
        uint taken = values[other];
        __spirv_ControlBarrier(DEVICE, DEVICE, ACQUIRE_RELEASE_GLOBAL);
        values[own] = taken + 1;
        __spirv_ControlBarrier(DEVICE, DEVICE, ACQUIRE_RELEASE_GLOBAL);
    }
}

/* Its four loads become one if the pointer is aligned to 16 bytes. */
kernel void sum_four(global uint *out, global const uint *in)
{
    size_t i = get_global_id(0);
    out[i] = in[4 * i] + in[4 * i + 1] + in[4 * i + 2] + in[4 * i + 3];
}

/* Its loads may take the cache that is not kept coherent. */
kernel void rotate_constants(global uint *out, constant uint *in)
{
    size_t i = get_global_id(0);
    out[i] = in[(i + get_local_size(0)) % get_global_size(0)] + 1;
}

/* Parts the lanes for a long and uneven time, after which the hardware does not bring them together. */
void part(volatile global uint *lock)
{
    if (get_global_id(0) % 3) {
        while (atomic_cmpxchg(lock, 0, 1))
            ;
        atomic_xchg(lock, 0);
    }
}

/* Each of these counts the lanes that are left, of which the first `leavers` have gone. */

kernel void meet_after_early_return(global uint *out, volatile global uint *lock, uint leavers)
{
    part(lock);
    if (get_sub_group_local_id() < leavers)
        return;
    part(lock);
    out[get_global_id(0)] = sub_group_reduce_add(1);
}

kernel void meet_after_nested_return(global uint *out, volatile global uint *lock, uint leavers)
{
    for (uint round = 0; round <= get_sub_group_local_id() % 4; round++) {
        part(lock);
        if (get_sub_group_local_id() + lock[1] < leavers)
            return;
    }
    out[get_global_id(0)] = sub_group_reduce_add(1);
}

kernel void meet_in_loop(global uint *out, volatile global uint *lock, uint leavers)
{
    uint count = 0;
    for (uint round = 0; round < (get_sub_group_local_id() < leavers ? 1 : 3) + lock[1]; round++) {
        part(lock);
        count = sub_group_reduce_add(1);
        part(lock);
    }
    if (sub_group_all(count) && get_sub_group_local_id() >= leavers)
        out[get_global_id(0)] = count;
}

kernel void meet_in_switch(global uint *out, volatile global uint *lock, uint leavers)
{
    uint lane = get_sub_group_local_id(), count = 0;
    part(lock);
    switch (lane < leavers ? lane + lock[1] : 40 + lane % 2 * 3) {
    case 1: lock[2] = 1; break;
    case 2: lock[3] = 2; break;
    case 40:
    case 43: part(lock), count = sub_group_reduce_add(1);
    }
    out[get_global_id(0)] = count * sub_group_any(count);
}

kernel void sum_column(global int *out, global const int *in, int width, int rows)
{
    int x = get_global_id(0), sum = 0;
    for (int y = 0; y < rows; y++)
        sum += in[y * width + x];
    out[x] = sum;
}

kernel void sum_chosen(global int *out, global const int *in, global const int *indices, int count)
{
    int sum = 0;
    for (int i = get_global_id(0); i < count; i++)
        sum += in[indices[i]];
    out[get_global_id(0)] = sum;
}

kernel void grade(global uint *marks)
{
    uint x = marks[get_global_id(0)];
    marks[get_global_id(0)] = x < 10 ? x + 7 : x < 50 ? x * 3 : x < 90 ? x ^ 5 : x >> 1;
}

kernel void add_pairs(global uint *words, local uint *partial)
{
    int me = get_local_id(0);
    partial[me] = words[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step *= 2) {
        if ((me & (2 * step - 1)) == 0)
            partial[me] += partial[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    words[me] = partial[0];
}

kernel void read_constant_image(global float4 *out, read_only image2d_t image)
{
    *out = read_imagef(image, (int2)0);
}

kernel void read_changing_image(global float4 *out, read_write image2d_t image)
{
    *out = read_imagef(image, (int2)0);
}
