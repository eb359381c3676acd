// An index into an array inside an argument lies far outside it wherever its guard fails.
typedef struct {
    uint length[8];
} shape;

kernel void by_argument(shape s, global int *out, ulong axis)
{
    size_t id = get_global_id(0);
    out[id] = 0;
    if (axis < 8 && id < s.length[axis])
        out[id] = 1;
}

kernel void by_row(shape s, global int *out, ulong stride)
{
    size_t x = get_global_id(0), y = get_global_id(1), row = y * stride;
    out[y * 64 + x] = 0;
    if (row < 8 && x < s.length[row])
        out[y * 64 + x] = 1;
}

kernel void as_divisor(shape s, global int *out, long axis)
{
    size_t id = get_global_id(0);
    out[id] = 0;
    if (axis >= 0)
        out[id % s.length[axis]] = 1;
}

/*!
[config]
clc_version_min: 12

[test]
name: a valid index
kernel_name: by_argument
global_size: 64
local_size: 64
arg_in: 0 struct uchar[32] 40 0 0 0 1 0 0 0 2 0 0 0 3 0 0 0 4 0 0 0 5 0 0 0 6 0 0 0 7 0 0 0
arg_out: 1 buffer int[64] 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 0 0 \
    0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
arg_in: 2 ulong 0

[test]
name: a mark for no index
kernel_name: by_argument
global_size: 64
local_size: 64
arg_in: 0 struct uchar[32] 40 0 0 0 1 0 0 0 2 0 0 0 3 0 0 0 4 0 0 0 5 0 0 0 6 0 0 0 7 0 0 0
arg_out: 1 buffer int[64] repeat 0
arg_in: 2 ulong 17592186044416

[test]
name: rows past the array
kernel_name: by_row
dimensions: 2
global_size: 64 2
local_size: 64 1
arg_in: 0 struct uchar[32] 40 0 0 0 1 0 0 0 2 0 0 0 3 0 0 0 4 0 0 0 5 0 0 0 6 0 0 0 7 0 0 0
arg_out: 1 buffer int[128] 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 0 0 \
    0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 \
    0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
arg_in: 2 ulong 17592186044416

[test]
name: a negative mark
kernel_name: as_divisor
global_size: 64
local_size: 64
arg_in: 0 struct uchar[32] 40 0 0 0 1 0 0 0 2 0 0 0 3 0 0 0 4 0 0 0 5 0 0 0 6 0 0 0 7 0 0 0
arg_out: 1 buffer int[64] repeat 0
arg_in: 2 long -17592186044416
!*/
