/* Base 64: three bytes in, four out, and a chain of choices for each. */
FUNCTION void encode_triple(__global uchar *out, __global const uchar *in, int i)
{
    uint bits = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    for (int k = 0; k < 4; k++) {
        uint digit = bits >> (18 - 6 * k) & 63;
        out[4 * i + k] = digit < 26    ? 'A' + digit
                         : digit < 52  ? 'a' + digit - 26
                         : digit < 62  ? '0' + digit - 52
                         : digit == 62 ? '+'
                                       : '/';
    }
}

#ifndef HOST
__kernel void encode(__global uchar *out, __global const uchar *in)
{
    encode_triple(out, in, get_global_id(0));
}
#else
static void describe(void)
{
    int n = pick(512, 1 << 21, 1 << 25);
    uchar *out = buffer(EXACT, 4L * n, 0), *in = (uchar *)random_words(n / 4 * 3);
    launch("encode", RANGE(n), RANGE(256), "bb", out, in);
    PARALLEL for (int i = 0; i < n; i++) encode_triple(out, in, i);
}
#endif
