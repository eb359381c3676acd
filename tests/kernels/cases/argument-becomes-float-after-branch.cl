// LLVM sinks the load of an argument into the only arm that uses it. Tuning must not look for it after the branch.
kernel void run(global float *out, global int *marks, int near, int far)
{
    int id = get_global_id(0), value = id;
    if (id % 2) {
        value = far * id;
        marks[id] = value;
    }
    out[id] = value;
}

// Here the arm is never taken.
kernel void dead_arm(global float *out, global int *marks, int near, int far)
{
    int id = get_global_id(0), value = id;
    if (near < 0) {
        value = far * id;
        marks[id] = value;
    }
    out[id] = value;
}

/*!
[test]
name: half of the work-items take the arm
kernel_name: run
global_size: 8
local_size: 1
arg_out: 0 buffer float[8] 0 7 2 21 4 35 6 49
arg_in: 1 buffer int[8] repeat 0
arg_in: 2 int 60
arg_in: 3 int 7

[test]
name: another argument rules the arm out
kernel_name: dead_arm
global_size: 8
local_size: 1
arg_out: 0 buffer float[8] 0 1 2 3 4 5 6 7
arg_in: 1 buffer int[8] repeat 0
arg_in: 2 int 60
arg_in: 3 int 7
!*/
