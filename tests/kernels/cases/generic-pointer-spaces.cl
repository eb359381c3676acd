// A generic pointer that differs between work-items tells which memory it leads to.
kernel void run(global int *out, local int *dynamic)
{
    local int fixed[4];
    int i = get_global_id(0), own = 0;
    int *choices[] = {out, fixed + 3, dynamic + 1, &own};
    int *p = choices[i % 4];
    out[i] = (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0);
}

/*!
[config]
kernel_name: run
clc_version_min: 20

[test]
name: 2 groups of 7
global_size: 14
local_size: 7
arg_out: 0 buffer int[14] 1 2 2 4 1 2 2 4 1 2 2 4 1 2
arg_in: 1 buffer int[4] NULL
!*/
