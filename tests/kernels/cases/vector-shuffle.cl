// Masks that are known only at run time, with high bits to ignore, and a result of another length.
kernel void run(global int4 *one, global int4 *two, global const uint4 *masks)
{
    int i = get_global_id(0);
    int8 x = (int8)(0, 1, 2, 3, 4, 5, 6, 7) + 100 * i;
    one[i] = shuffle(x, masks[i]);
    two[i] = shuffle2(x.s70, x.s35, masks[i]);
}

/*!
[config]
kernel_name: run

[test]
name: five masks
global_size: 5
arg_out: 0 buffer int[20] 1 3 4 4 102 107 102 104 205 204 202 207 302 304 304 303 401 405 400 401
arg_out: 1 buffer int[20] 0 5 7 7 103 105 103 107 200 207 203 205 303 307 307 305 400 400 407 400
arg_in: 2 buffer uint[20] 1 11 12 4 10 7 18 20 13 20 18 7 10 4 12 11 1 5 0 9
!*/
