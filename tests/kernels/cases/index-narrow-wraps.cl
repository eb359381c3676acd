// A narrow index wraps before it is extended, so its constant cannot move into the address. Each table holds its own
// indices, and reaches as far as a wrong address would.
#define FOUR(out, centre)                    \
    (out)[0] = (centre)[(char)(x + 100)];    \
    (out)[1] = (centre)[(char)(x - 100)];    \
    (out)[2] = (centre)[(uchar)(x + 200)];   \
    (out)[3] = (centre)[cut]

kernel void in_each_memory(global int *out, global int *table, global const char *in, global char *cuts, int middle)
{
    local int shared[768];
    int own[768], i = get_global_id(0);
    for (int k = 0; k < 768; k++) {
        own[k] = k;
        if (k % 8 == i)
            shared[k] = table[k] = k;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    char x = in[i];
    int sum = (x & 127) + 3;
    char cut = sum;
    cuts[i] = cut;
    out += 13 * i;
    FOUR(out, table + middle);
    FOUR(out + 4, shared + middle);
    FOUR(out + 8, own + middle);
    out[12] = sum;
}

kernel void store_by_short(global int *out, global uchar *table, global const short *in, int middle)
{
    int i = get_global_id(0);
    global uchar *centre = table + middle;
    centre[(short)(in[i] + 32700)] = i + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = table[middle + (int)((uint)(in[i ^ 1] + 32700) << 16) / 65536];
}

// In 8 bits, the 260 bytes between the two elements count as 4, as if they were neighbours.
kernel void distant_pair(global int *out, global int *table, global const uchar *in)
{
    int i = get_global_id(0);
    for (int k = i; k < 256; k += 8)
        table[k] = k;
    barrier(CLK_GLOBAL_MEM_FENCE);
    uchar first = in[i] & 60, second = first + 65;
    out[i] = table[first] + 1000 * table[second];
}

/*!
[config]
spirv_validate: false

[test]
name: global, local and private tables
kernel_name: in_each_memory
global_size: 8
local_size: 8
arg_out: 0 buffer int[104] 356 156 456 259 356 156 456 259 356 156 456 259 3 383 183 483 286 383 \
    183 483 286 383 183 483 286 30 128 184 484 287 128 184 484 287 128 184 484 287 31 160 216 260 \
    319 160 216 260 319 160 216 260 319 63 200 256 300 359 200 256 300 359 200 256 300 359 103 224 \
    280 324 383 224 280 324 383 224 280 324 383 127 227 283 327 130 227 283 327 130 227 283 327 130 \
    130 355 155 455 130 355 155 455 130 355 155 455 130 130
arg_in: 1 buffer int[768] repeat 0
arg_in: 2 buffer char[8] 0 27 28 60 100 124 127 -1
arg_in: 3 buffer char[8] repeat 0
arg_in: 4 int 256

[test]
name: stores
kernel_name: store_by_short
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 2 1 4 3 6 5 8 7
arg_in: 1 buffer uchar[100000] repeat 0
arg_in: 2 buffer short[8] 0 67 68 1000 32767 -1 -32768 -68
arg_in: 3 int 32768

[test]
name: loads that are not neighbours
kernel_name: distant_pair
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 65000 69004 125060 125060 65000 125060 65000 125060
arg_in: 1 buffer int[256] repeat 0
arg_in: 2 buffer uchar[8] 0 4 60 124 128 188 192 252
!*/
