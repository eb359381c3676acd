/* Bytes: RGB to grey, then edges, with a border that is left black. */
FUNCTION uchar grey_of(__global const uchar *pixel)
{
    return (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
}

FUNCTION uchar edge(__global const uchar *grey, int x, int y, int width, int height)
{
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        return 0;
    __global const uchar *row = grey + y * width + x, *above = row - width, *below = row + width;
    int across = above[1] + 2 * row[1] + below[1] - above[-1] - 2 * row[-1] - below[-1];
    int down = below[-1] + 2 * below[0] + below[1] - above[-1] - 2 * above[0] - above[1];
    int strength = abs(across) + abs(down);
    return strength > 255 ? 255 : strength;
}

#ifndef HOST
__kernel void to_grey(__global uchar *grey, __global const uchar *rgb)
{
    int i = get_global_id(0);
    grey[i] = grey_of(rgb + 3 * i);
}

__kernel void sobel(__global uchar *out, __global const uchar *grey, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = edge(grey, x, y, width, height);
}
#else
static void describe(void)
{
    int width = pick(64, 3840, 7680), height = pick(16, 2160, 4320), n = width * height;
    uchar *out = buffer(EXACT, n, 0), *grey = buffer(EXACT, n, 0), *rgb = (uchar *)random_words(n / 4 * 3);
    launch("to_grey", RANGE(n), RANGE(256), "bb", grey, rgb);
    launch("sobel", RANGE(width, height), RANGE(64, 4), "bbii", out, grey, width, height);
    PARALLEL for (int i = 0; i < n; i++)
        grey[i] = grey_of(rgb + 3 * i);
    PARALLEL for (int i = 0; i < n; i++)
        out[i] = edge(grey, i % width, i / width, width, height);
}
#endif
