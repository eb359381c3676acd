// Indices that need 32 or 33 bits. The arrays seem to begin `far` elements before the buffers, so only such an index
// leads into them.
#define BEFORE(type, pointer, far) ((global type *)((ulong)(pointer) - (far) * sizeof(type)))

kernel void bit_32(global ulong *out, global const uchar *bytes, global const uint *words, global const ulong *longs,
                   global const ulong *keys, ulong far)
{
    size_t id = get_global_id(0);
    ulong index = keys[id] & 1ul << 32;
    out[id] = BEFORE(uchar, bytes, far)[index] + BEFORE(uint, words, far)[index] + BEFORE(ulong, longs, far)[index];
}

kernel void store_at_bit_32(global uint *out, global const ulong *keys, ulong far)
{
    ulong key = keys[get_global_id(0)];
    if (key % 2)
        BEFORE(uint, out, far)[key & 1ul << 32] = 7;
    atomic_inc(&BEFORE(uint, out + 1, far)[key & 1ul << 32]);
}

kernel void edges(global uint *out, global const uint *table, global const ulong *keys, ulong far)
{
    size_t id = get_global_id(0);
    ulong key = keys[id];
    out[id] = BEFORE(uint, table, far)[key & 0x100000003] + 10 * BEFORE(uint, table, far - 4)[(uint)key] +
              100 * BEFORE(uint, table, far - 4)[(key << 32 | id) >> 32] +
              1000 * BEFORE(uint, table, 2 * far - 4)[(key << 31 | id) >> 31] +
              10000 * BEFORE(uint, table, -(far / 2))[(int)(key << 31 | key % 4 * 2) | INT_MIN];
}

/*!
[config]
clc_version_min: 12

[test]
name: loads
kernel_name: bit_32
global_size: 64
local_size: 64
arg_out: 0 buffer ulong[64] repeat 321
arg_in: 1 buffer uchar[1] 1
arg_in: 2 buffer uint[1] 20
arg_in: 3 buffer ulong[1] 300
arg_in: 4 buffer ulong[64] repeat 4294967296 12884901893
arg_in: 5 ulong 4294967296

[test]
name: a store and an atomic
kernel_name: store_at_bit_32
global_size: 64
local_size: 64
arg_in: 0 buffer uint[2] repeat 0
arg_out: 0 buffer uint[2] 7 64
arg_in: 1 buffer ulong[64] repeat 4294967296 12884901893
arg_in: 2 ulong 4294967296

[test]
name: the ends of each range
kernel_name: edges
global_size: 64
local_size: 64
arg_out: 0 buffer uint[64] repeat 11111 32222 53333 74444
arg_in: 1 buffer uint[8] 1 2 3 4 5 6 7 8
arg_in: 2 buffer ulong[64] repeat 8589934588 8589934589 8589934590 8589934591
arg_in: 3 ulong 4294967296
!*/
