// Rows of 24 leave idle lanes in a gang. Their mask must stay off when so many masks are alive that it is spilled.
kernel void run(global uint *out, global const uint *in, uint shift)
{
    uint x = get_global_id(0), y = get_global_id(1), total = get_global_size(0) * get_global_size(1);
    uint id = y * get_global_size(0) + x, own = in[id], round;
    for (round = 0; round < y % 5; round++) {
        if ((float)(uint)get_local_id(0) * 0.5f == (float)((x + 48) & 63)) {
            if (in[(uint)((int)in[(int)(id * 2 + shift % 4)] >> 20) % total] == 0 && y > x + round) {
                out[id] = 0;
                return;
            }
        }
    }
    out[id] = own;
}

/*!
[config]
kernel_name: run

[test]
name: four groups of 24 x 2
dimensions: 2
global_size: 48 4
local_size: 24 2
arg_out: 0 buffer uint[192] repeat 1 2 3 4 5 6 7
arg_in: 1 buffer uint[400] repeat 1 2 3 4 5 6 7
arg_in: 2 uint 1
!*/
