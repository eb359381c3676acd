// A 32-bit index passes its largest value during a loop. Only the rounds from `skip` on read, which come after that, so
// the table can be small: `shift` moves it to where their indices point.
#define WALK(name, type, step)                                                                                \
    kernel void name(global int *out, global const int *table, long shift, uint start, int rounds, int skip)  \
    {                                                                                                         \
        global const int *base = (global const int *)((ulong)table + 4 * shift);                              \
        uint first = start + get_global_id(0);                                                                \
        int sum = 0;                                                                                          \
        for (int k = 0; k < rounds; k++)                                                                      \
            if (k * k >= skip * skip)                                                                         \
                sum += base[(type)(first + k * step)] + 3 * base[(type)(first + k * step + 1)];               \
        out[get_global_id(0)] = sum;                                                                          \
    }

WALK(by_uint, uint, 1)
WALK(by_int, int, 1)
WALK(by_int_in_threes, int, 3)

/*!
[config]

[test]
name: unsigned, without a wrap
kernel_name: by_uint
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 12803 14693 16751 18977
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long 0
arg_in: 3 uint 0
arg_in: 4 int 21
arg_in: 5 int 0

[test]
name: unsigned, from the top to zero
kernel_name: by_uint
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 5728 6848 8096 9472
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long 0
arg_in: 3 uint 4294967291
arg_in: 4 int 21
arg_in: 5 int 5

[test]
name: unsigned, past the largest int
kernel_name: by_uint
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 9519 11077 12787 14649
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long -2147483643
arg_in: 3 uint 2147483641
arg_in: 4 int 21
arg_in: 5 int 2

[test]
name: signed, through zero
kernel_name: by_int
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 12803 14693 16751 18977
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long 9
arg_in: 3 uint 4294967287
arg_in: 4 int 21
arg_in: 5 int 0

[test]
name: signed, from the largest to the least
kernel_name: by_int
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 4735 5725 6835 8065
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long 2147483648
arg_in: 3 uint 2147483642
arg_in: 4 int 21
arg_in: 5 int 6

[test]
name: in threes, from the largest to the least
kernel_name: by_int_in_threes
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 38475 41145 43935 46845
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long 2147483648
arg_in: 3 uint 2147483636
arg_in: 4 int 19
arg_in: 5 int 4

[test]
name: in threes, without a wrap
kernel_name: by_int_in_threes
global_size: 4
local_size: 4
arg_out: 0 buffer int[4] 79059 83353 87799 92397
arg_in: 1 buffer int[64] 0 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 \
    441 484 529 576 625 676 729 784 841 900 961 1024 1089 1156 1225 1296 1369 1444 1521 1600 1681 \
    1764 1849 1936 2025 2116 2209 2304 2401 2500 2601 2704 2809 2916 3025 3136 3249 3364 3481 3600 \
    3721 3844 3969
arg_in: 2 long -1000
arg_in: 3 uint 1000
arg_in: 4 int 19
arg_in: 5 int 0
!*/
