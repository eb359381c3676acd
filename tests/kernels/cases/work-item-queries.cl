// IDs with an offset, linear IDs without it, and a dimension that is chosen at run time.
kernel void run(global int *out, uint last)
{
    size_t group = get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(last));
    out[get_global_linear_id()] = get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(last) +
                                  1000000 * get_local_linear_id() + 10000000 * group + 100000000 * get_work_dim();
}

// Past the last dimension an ID is 0 and a size is 1.
kernel void beyond(global int *out, uint past)
{
    out[get_global_id(0)] = get_global_id(past) + 2 * get_global_offset(past) + 10 * get_global_size(past) +
                            100 * get_local_size(past) + 1000 * get_num_groups(3) + get_group_id(3);
}

/*!
[config]
kernel_name: run
clc_version_min: 20
spirv_validate: false

[test]
name: three dimensions
dimensions: 3
global_size: 6 4 2
local_size: 3 2 1
global_offset: 5 7 9
arg_out: 0 buffer int[48] 300090705 301090706 302090707 310090708 311090709 312090710 303090805 304090806 \
    305090807 313090808 314090809 315090810 320090905 321090906 322090907 330090908 331090909 332090910 323091005 \
    324091006 325091007 333091008 334091009 335091010 340100705 341100706 342100707 350100708 351100709 352100710 \
    343100805 344100806 345100807 353100808 354100809 355100810 360100905 361100906 362100907 370100908 371100909 \
    372100910 363101005 364101006 365101007 373101008 374101009 375101010
arg_in: 1 uint 2

[test]
name: a fourth dimension
kernel_name: beyond
global_size: 4
local_size: 2
global_offset: 2
arg_out: 0 buffer int[6] 9 9 1110 1110 1110 1110
arg_in: 0 buffer int[6] 9 9 9 9 9 9
arg_in: 1 uint 3
!*/
