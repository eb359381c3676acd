// Shuffles of narrow and wide types, Intel's that slide over two values, and block reads and writes.
__attribute__((overloadable)) int intel_sub_group_shuffle_down(int current, int next, uint delta);
__attribute__((overloadable)) int intel_sub_group_shuffle_up(int previous, int current, uint delta);
__attribute__((overloadable)) uint2 intel_sub_group_block_read2(global const uint *block);
__attribute__((overloadable)) void intel_sub_group_block_write2(global uint *block, uint2 value);

__attribute__((intel_reqd_sub_group_size(32))) kernel void run(global long *out, global uint *blocks)
{
    int lane = get_sub_group_local_id();
    out += 3 * lane;
    out[0] = sub_group_shuffle_xor((short)(3 * lane), 5) + sub_group_shuffle((long)lane << 33, lane * 7 % 32);
    out[1] = 1000 * intel_sub_group_shuffle_down(lane, 100 + lane, 9) + intel_sub_group_shuffle_up(200 + lane, lane, 4);
    double below = sub_group_shuffle_up((double)lane, 1);
    out[2] = lane ? below : 0;
    intel_sub_group_block_write2(blocks, intel_sub_group_block_read2(blocks).yx + (uint)lane);
}

/*!
[config]
kernel_name: run
clc_version_min: 20
spirv_extensions: SPV_INTEL_subgroups

[test]
name: one sub-group
global_size: 32
local_size: 32
arg_out: 0 buffer long[96] 15 9228 0 60129542156 10229 0 120259084309 11230 1 180388626450 12231 2 240518168579 \
    13000 3 25769803776 14001 4 85899345929 15002 5 146028888070 16003 6 206158430247 17004 7 266287972388 18005 8 \
    51539607597 19006 9 111669149738 20007 10 171798691867 21008 11 231928234008 22009 12 17179869217 23010 13 \
    77309411358 24011 14 137438953535 25012 15 197568495676 26013 16 257698037829 27014 17 42949673026 28015 18 \
    103079215155 29016 19 163208757296 30017 20 223338299449 31018 21 8589934646 100019 22 68719476823 101020 23 \
    128849018964 102021 24 188978561117 103022 25 249108103258 104023 26 34359738443 105024 27 94489280584 106025 28 \
    154618822737 107026 29 214748364878 108027 30
arg_in: 1 buffer uint[64] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 \
    32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
arg_out: 1 buffer uint[64] 32 34 36 38 40 42 44 46 48 50 52 54 56 58 60 62 64 66 68 70 72 74 76 78 80 82 84 86 \
    88 90 92 94 0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30 32 34 36 38 40 42 44 46 48 50 52 54 56 58 60 62
!*/
