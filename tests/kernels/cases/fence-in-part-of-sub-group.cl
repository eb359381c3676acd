// DPC++'s barrier for a part of a sub-group is only a fence, which counts on lock-step. The lanes first take very
// different times, after which a GPU does not bring them together by itself.
#define MEET(scope) atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, scope)

static inline int dawdle(volatile global int *count, int l)
{
    int seen;
    do
        seen = atomic_inc(count) + 1;
    while (seen % (1 + l * 29 % 150));
    return 1 + (seen - 1) % (1 + l * 29 % 150);
}

#define EXCHANGE(name, scope)                                                 \
    kernel void name(global int *out, volatile global int *counts, int six)   \
    {                                                                         \
        local int slots[64];                                                  \
        int l = get_local_id(0), result = -1;                                 \
        if (l % 8 < six) {                                                    \
            slots[l] = dawdle(counts + l, l) * 100 + l;                       \
            MEET(scope);                                                      \
            result = slots[l ^ 1];                                            \
        }                                                                     \
        out[l] = result;                                                      \
    }

EXCHANGE(in_branch, memory_scope_sub_group)
EXCHANGE(with_wider_scope, memory_scope_work_group)

kernel void after_return(global int *out, volatile global int *counts, int six)
{
    local int slots[64];
    int l = get_local_id(0);
    out[l] = -1;
    if (l % 8 >= six)
        return;
    slots[l] = dawdle(counts + l, l) * 100 + l;
    MEET(memory_scope_sub_group);
    out[l] = slots[l ^ 1];
}

// Each four lanes take a number of rounds of their own.
kernel void in_loop(global int *out, volatile global int *counts, int six)
{
    local int slots[64];
    int l = get_local_id(0), value = l;
    for (int round = 0; round <= l / 4 % (six / 2); round++) {
        int steps = dawdle(counts + l, l);
        slots[l] = value;
        MEET(memory_scope_sub_group);
        value = slots[l ^ (round % 2 ? 1 : 2)] * 3 + steps;
        MEET(memory_scope_sub_group);
    }
    out[l] = value;
}

/*!
[config]
clc_version_min: 20
spirv_validate: false

[test]
name: in a branch
kernel_name: in_branch
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] 3001 100 8803 5902 14605 11704 -1 -1 11209 8308 2011 14110 7813 4912 \
    -1 -1 4417 1516 10219 7318 1021 13120 -1 -1 12625 9724 3427 526 9229 6328 -1 -1 5833 2932 11635 \
    8734 2437 14536 -1 -1 14041 11140 4843 1942 10645 7744 -1 -1 7249 4348 13051 10150 3853 952 -1 \
    -1 457 12556 6259 3358 12061 9160 -1 -1
arg_in: 1 buffer int[64] repeat 0
arg_in: 2 int 6

[test]
name: with the scope of the group
kernel_name: with_wider_scope
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] 3001 100 8803 5902 14605 11704 -1 -1 11209 8308 2011 14110 7813 4912 \
    -1 -1 4417 1516 10219 7318 1021 13120 -1 -1 12625 9724 3427 526 9229 6328 -1 -1 5833 2932 11635 \
    8734 2437 14536 -1 -1 14041 11140 4843 1942 10645 7744 -1 -1 7249 4348 13051 10150 3853 952 -1 \
    -1 457 12556 6259 3358 12061 9160 -1 -1
arg_in: 1 buffer int[64] repeat 0
arg_in: 2 int 6

[test]
name: after others have returned
kernel_name: after_return
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] 3001 100 8803 5902 14605 11704 -1 -1 11209 8308 2011 14110 7813 4912 \
    -1 -1 4417 1516 10219 7318 1021 13120 -1 -1 12625 9724 3427 526 9229 6328 -1 -1 5833 2932 11635 \
    8734 2437 14536 -1 -1 14041 11140 4843 1942 10645 7744 -1 -1 7249 4348 13051 10150 3853 952 -1 \
    -1 457 12556 6259 3358 12061 9160 -1 -1
arg_in: 1 buffer int[64] repeat 0
arg_in: 2 int 6

[test]
name: in a loop
kernel_name: in_loop
global_size: 64
local_size: 64
arg_out: 0 buffer int[64] 7 39 59 91 618 551 232 165 929 1657 1695 1373 91 123 143 175 318 251 \
    532 465 1427 1105 1143 1871 175 207 77 109 618 551 832 765 2225 2053 1641 1469 259 141 161 193 \
    918 851 532 465 1823 2551 2589 2267 193 225 245 277 618 551 832 765 2321 1999 2037 2765 277 309 \
    329 211
arg_in: 1 buffer int[64] repeat 0
arg_in: 2 int 6
!*/
