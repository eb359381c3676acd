/* Binary search: a chain of gathers, each depending on the last. */
FUNCTION int lower_bound(__global const uint *sorted, int count, uint key)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) >> 1;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#ifndef HOST
__kernel void search(__global int *places, __global const uint *keys, __global const uint *sorted, int count)
{
    int i = get_global_id(0);
    places[i] = lower_bound(sorted, count, keys[i]);
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 19, 1 << 24), count = pick(1000, 100000, 1000000);
    int *places = buffer(EXACT, 4L * n, 0);
    uint *keys = random_words(n), *sorted = random_words(count);
    sort_words(sorted, count);
    launch("search", RANGE(n), RANGE(256), "bbbi", places, keys, sorted, count);
    PARALLEL for (int i = 0; i < n; i++)
        places[i] = lower_bound(sorted, count, keys[i]);
}
#endif
