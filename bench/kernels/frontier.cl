/* One level of a breadth-first search: a fifth of the vertices visit their 1 to 12 neighbours. */
FUNCTION void visit(__global int *next, __global const int *levels, __global const int *starts,
                    __global const int *edges, int vertex, int level)
{
    if (levels[vertex] != level)
        return;
    for (int edge = starts[vertex]; edge < starts[vertex + 1]; edge++)
        if (levels[edges[edge]] > level)
            next[edges[edge]] = level + 1;
}

#ifndef HOST
__kernel void frontier(__global int *next, __global const int *levels, __global const int *starts,
                       __global const int *edges, int level)
{
    visit(next, levels, starts, edges, get_global_id(0), level);
}
#else
static void describe(void)
{
    int n = pick(512, 1 << 19, 1 << 23), *starts = buffer(INPUT, 4L * (n + 1), 0);
    for (int vertex = 0; vertex < n; vertex++)
        starts[vertex + 1] = starts[vertex] + 1 + random_bits() % 12;
    int *levels = random_below(n, 5), *edges = random_below(starts[n], n);
    int *next = memset(buffer(EXACT, 4L * n, 0), POISON, 4L * n);
    launch("frontier", RANGE(n), RANGE(256), "bbbbi", next, levels, starts, edges, 2);
    for (int vertex = 0; vertex < n; vertex++)
        visit(next, levels, starts, edges, vertex, 2);
}
#endif
