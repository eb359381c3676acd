/* Each adds 1 to its counts, as those of work.cl do, but takes much memory for it. */

__attribute__((noinline)) static uint descend(uint depth)
{
    volatile uint frame[256];
    frame[depth % 256] = 1;
    return depth ? descend(depth - 1) + frame[depth % 256] : 0;
}

/* More than 7 MiB of stack. */
kernel void recurse(global uint *counts)
{
    uint added = get_global_id(0) % 16 ? 1 : descend(7200 + counts[get_global_id(0)] % 2) / 7200;
    counts[get_global_id(0)] += added;
}

/* Nearly 512 KiB of private memory, of which each page is touched. */
kernel void hoard(global uint *counts)
{
    uint words[255 * 512 + 1];
    uint own = counts[get_global_id(0)];
    for (uint i = 0; i <= 255 * 512; i += 512)
        words[i] = own + i + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    counts[get_global_id(0)] = words[own % 256 * 512] - own % 256 * 512;
}
