// Ballots, votes and scans among the work-items that take a branch.
// An exclusive scan of chars starts with a char's identity.
__attribute__((intel_reqd_sub_group_size(32))) kernel void run(global int8 *out)
{
    int i = get_global_id(0), x = i * 29 % 64 - 20;
    int8 r = 0;
    if (i % 3) {
        uint4 positive = sub_group_ballot(x > 0);
        r.s0 = positive.x | positive.y | positive.z | positive.w;
        r.s1 = (sub_group_elect() != 0) + 2 * (sub_group_non_uniform_all(x > -20) != 0) +
               4 * (sub_group_non_uniform_all_equal(i / 36) != 0);
        r.s2 = sub_group_broadcast_first(x);
        r.s3 = sub_group_ballot_exclusive_scan(positive) + 100 * sub_group_ballot_find_lsb(positive) +
               10000 * sub_group_ballot_find_msb(positive);
        r.s4 = sub_group_non_uniform_scan_exclusive_min((char)x);
        r.s5 = sub_group_clustered_reduce_add(x, 4);
        r.s6 = sub_group_non_uniform_scan_inclusive_xor(x);
        r.s7 = get_sub_group_gt_mask().x;
    }
    out[i] = r;
}

/*!
[config]
kernel_name: run
clc_version_min: 20

[test]
name: a full sub-group and one of 8
global_size: 40
local_size: 40
arg_out: 0 buffer int[320] 0 0 0 0 0 0 0 0 382364950 7 9 280100 127 47 9 -4 382364950 6 9 280101 9 47 47 -8 0 0 \
    0 0 0 0 0 0 382364950 6 9 280102 9 20 15 -32 382364950 6 9 280103 9 20 -14 -64 0 0 0 0 0 0 0 0 382364950 6 9 \
    280103 -3 20 5 -256 382364950 6 9 280103 -9 77 17 -512 0 0 0 0 0 0 0 0 382364950 6 9 280104 -9 77 31 -2048 \
    382364950 6 9 280105 -9 77 52 -4096 0 0 0 0 0 0 0 0 382364950 6 9 280106 -9 39 17 -16384 382364950 6 9 280107 -9 \
    39 19 -32768 0 0 0 0 0 0 0 0 382364950 6 9 280108 -9 40 -17 -131072 382364950 6 9 280108 -9 40 -10 -262144 0 0 0 \
    0 0 0 0 0 382364950 6 9 280109 -9 40 -27 -1048576 382364950 6 9 280110 -9 33 21 -2097152 0 0 0 0 0 0 0 0 \
    382364950 6 9 280110 -16 33 63 -8388608 382364950 6 9 280111 -16 33 56 -16777216 0 0 0 0 0 0 0 0 382364950 6 9 \
    280112 -16 31 57 -67108864 382364950 6 9 280113 -16 31 39 -134217728 0 0 0 0 0 0 0 0 382364950 6 9 280114 -16 -4 \
    63 -536870912 382364950 6 9 280115 -16 -4 -54 -1073741824 0 0 0 0 0 0 0 0 382364950 6 9 280115 -16 -4 37 0 45 3 \
    12 50000 127 53 12 -2 0 0 0 0 0 0 0 0 45 2 12 50001 12 53 10 -8 45 2 12 50002 6 53 41 -16 0 0 0 0 0 0 0 0 45 2 \
    12 50003 6 23 52 -64 45 2 12 50004 6 23 -50 -128 0 0 0 0 0 0 0 0
!*/
