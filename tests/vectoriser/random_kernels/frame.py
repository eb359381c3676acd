"""The text around a random kernel's statements, and the sizes that it assumes."""

ROWS = 6  # of results for each work-item
COUNTERS = 4
TABLE_BYTES = 65536  # so that a 16-bit index can wrap within it
INPUT_WORDS = 8  # for each work-item
INPUT_MARGIN = 64

WORDS = ["v0", "v1", "v2", "v3", "v4"]
VARIABLES = [*WORDS, "wide", "narrow", "tiny"]
SHARED = ["u0", "u1"]  # the same in all work-items of a group

# `cells` holds an array of each type, with an element for each work-item. These are their offsets for one work-item.
CELLS = {"uint4": 0, "struct record": 16, "uint2": 32, "ulong": 48, "double": 64, "float": 80, "ushort": 96}
MAILBOX = 112
CELL_BYTES = 128
# Ways to give each work-item an element of its own.
OWN_CELLS = ["id", "(int)id", "total - 1 - id", "own", "x * (total / width) + id / width", "(id + a) % total"]

PRELUDE = """\
#ifdef __OPENCL_C_VERSION__
#define ON_DEVICE(function) function
#define ON_HOST(function)
#else
#define ON_DEVICE(function)
#define ON_HOST(function) function
#endif
#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))
struct record { uint word; ushort pair[2]; uchar bytes[3]; };
static uint search(global const uint *list, uint length, uint key, uint *steps)
{
    uint low = 0, high = length;
    while (low < high) {
        uint middle = (low + high) / 2;
        ++*steps;
        if (list[middle] % 8 == key % 8)
            return middle;
        if (list[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
static __attribute__((noinline)) struct record stir(struct record old, uint value)
{
    old.pair[value % 2] += old.word;
    old.word = value * 3 + old.bytes[value % 3]++;
    return old;
}
static uint descend(uint value, uint levels)
{
    return levels ? descend(value * 5 + 1, levels - 1) * 3 ^ value : value;
}
"""
PROLOGUE = """\
(global uint *out, global uchar *marks, global uint *counters, global uchar *cells, global const uint *in,
 global const uchar *table, uint a, uint b)
{
    uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    uint width = get_global_size(0), total = width * get_global_size(1) * get_global_size(2);
    uint id = (get_global_id(2) * get_global_size(1) + y) * width + x;
    uint u0 = a, u1 = b, v0 = id, v1 = a, v2 = in[id], v3 = x, v4 = y, sum = 0, i0, i1, i2, i3, i4, i5;
    ulong wide = get_global_id(0);
    ushort narrow = x + 65520;
    uchar tiny = 3;
    uint4 quad = {1, 2, 3, 4};
    struct record record = {5, {6, 7}, {8, 9, 10}};
    // The same as `id`, which no compiler can know.
    uint own = id + (v2 != *(volatile global const uint *)(in + id));
    uint words[8];
    uchar bytes[12] = {1, 2, 3};
    for (i0 = 0; i0 < 8; i0++)
        words[i0] = id + i0;
"""
GROUP_PROLOGUE = """\
    local uint slots[256];
    local ushort tile[257 * 3];
    uint way; // differs between work-items only by the way that they came
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    uint group = get_group_id(1) * (width / get_local_size(0)) + get_group_id(0);
    u1 += get_group_id(0);
"""
EPILOGUE = """\
    out[id] = sum + v0 + 3 * v1 + 5 * v2 + 7 * v3 + 11 * v4 + (uint)(wide ^ wide >> 32) + narrow + tiny + u0 + u1
              + words[v0 % 8] + bytes[v1 % 12] + quad[0] + quad[1] * quad[2] - quad[3] + record.word + record.pair[1];
}
"""
