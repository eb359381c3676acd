/* The rounds of a block cipher: nothing but lookups in small tables. */
FUNCTION uint column(__global const uint *tables, uint a, uint b, uint c, uint d)
{
    return tables[a & 255] ^ tables[256 + (b >> 8 & 255)] ^ tables[512 + (c >> 16 & 255)] ^ tables[768 + (d >> 24)];
}

FUNCTION void encipher(__global uint *out, __global const uint *in, __global const uint *tables,
                       __global const uint *keys)
{
    uint a = in[0], b = in[1], c = in[2], d = in[3];
    for (int round = 0; round < 10; round++) {
        uint e = column(tables, a, b, c, d), f = column(tables, b, c, d, a), g = column(tables, c, d, a, b);
        d = column(tables, d, a, b, c) ^ keys[4 * round + 3];
        a = e ^ keys[4 * round];
        b = f ^ keys[4 * round + 1];
        c = g ^ keys[4 * round + 2];
    }
    out[0] = a, out[1] = b, out[2] = c, out[3] = d;
}

#ifndef HOST
__kernel void cipher(__global uint *out, __global const uint *in, __global const uint *tables,
                     __global const uint *keys)
{
    int i = 4 * get_global_id(0);
    encipher(out + i, in + i, tables, keys);
}
#else
static void describe(void)
{
    int n = pick(256, 1 << 16, 1 << 22);
    uint *out = buffer(EXACT, 16L * n, 0), *in = random_words(4 * n), *tables = random_words(1024);
    uint *keys = random_words(40);
    launch("cipher", RANGE(n), RANGE(256), "bbbb", out, in, tables, keys);
    PARALLEL for (int i = 0; i < 4 * n; i += 4)
        encipher(out + i, in + i, tables, keys);
}
#endif
