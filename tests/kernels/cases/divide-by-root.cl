// Fast math turns these into products with an inverse square root.
kernel void run(global float *out, global const float *in)
{
    int id = get_global_id(0);
    out[2 * id] = 3 / sqrt(in[id]);
    out[2 * id + 1] = in[id] / native_sqrt(in[id]);
}

/*!
[config]
kernel_name: run
build_options: -cl-fast-relaxed-math

[test]
name: squares
global_size: 4
local_size: 4
arg_out: 0 buffer float[8] 1.5 2 6 0.5 0.03 100 0.1875 16 tolerance 5 ulp
arg_in: 1 buffer float[4] 4 0.25 10000 256
!*/
