// Each of a row of barriers may be skipped, so many ways meet in the code behind them. The row is in a loop.
#define STEP(bit)                              \
    if (steps[round] >> bit & 1) {             \
        tile[me] = sum;                        \
        barrier(CLK_LOCAL_MEM_FENCE);          \
        sum += tile[(me + 11 * bit + 1) % n];  \
        barrier(CLK_LOCAL_MEM_FENCE);          \
    }                                          \
    sum = (sum * 3 + bit) % 1009;
#define FOUR_STEPS(first) STEP((first)) STEP((first + 1)) STEP((first + 2)) STEP((first + 3))

kernel void run(global uint *out, local uint *tile, global const uint *steps)
{
    uint me = get_local_id(0), n = get_local_size(0), sum = me, round;
    for (round = 0; steps[round]; round++) {
        FOUR_STEPS(0) FOUR_STEPS(4) FOUR_STEPS(8) FOUR_STEPS(12)
    }
    out[me] = sum;
}

/*!
[config]
kernel_name: run

[test]
name: a group of 7
global_size: 7
local_size: 7
arg_out: 0 buffer uint[7] 356 882 512 767 397 923 135
arg_in: 1 buffer uint[7] NULL
arg_in: 2 buffer uint[5] 33825 65535 256 23055 0

[test]
name: a group of 70
global_size: 70
local_size: 70
arg_out: 0 buffer uint[70] 716 761 763 953 691 306 259 925 607 447 622 381 431 301 13 563 104 1001 \
    282 46 30 14 787 68 965 506 47 768 638 688 447 622 462 144 810 763 378 116 306 308 353 851 298 738 \
    647 399 20 83 446 585 55 734 995 943 470 30 599 126 74 335 5 484 623 986 40 670 422 331 771 218
arg_in: 1 buffer uint[70] NULL
arg_in: 2 buffer uint[5] 33825 65535 256 23055 0
!*/
