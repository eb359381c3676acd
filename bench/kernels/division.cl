/* Integer division: repeatedly by an argument, then Euclid's algorithm, whose divisors all differ. */
FUNCTION uint digest(uint a, uint b, uint base)
{
    uint quotients = 0, rest;
    for (rest = a / base; rest; rest /= base)
        quotients += rest;
    while (b) {
        rest = a % b;
        a = b;
        b = rest;
    }
    return a + quotients;
}

#ifndef HOST
__kernel void division(__global uint *out, __global const uint *a, __global const uint *b, uint base)
{
    size_t i = get_global_id(0);
    out[i] = digest(a[i], b[i], base);
}
#else
static void describe(void)
{
    int n = pick(512, 1 << 18, 1 << 24), base = 10;
    uint *out = buffer(EXACT, 4L * n, 0), *a = random_words(n), *b = random_words(n);
    launch("division", RANGE(n), RANGE(256), "bbbi", out, a, b, base);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = digest(a[i], b[i], base);
}
#endif
