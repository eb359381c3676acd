// Fast math promises finite values, and programs use infinities all the same. They stay values, also once a call is
// inlined or an argument is fixed, and the stores around them stay. Optimising clang would draw its own conclusions.
static float difference(float x, float y)
{
    return x - y;
}

static float share(float sum, int count)
{
    return sum / count;
}

kernel void run(global float *out, global const float *in, int count)
{
    size_t i = get_global_id(0), size = get_global_size(0);
    out[i] = difference(-INFINITY, in[i]);
    if (difference(in[i], -INFINITY) > 0)
        out[size + i] = 2;
    out[2 * size + i] = share(in[i], 0);
    out[3 * size + i] = isnan(share(in[i] - 1, count)) ? 4 : 5;
}

/*!
[config]
kernel_name: run
build_options: -cl-fast-relaxed-math
levels: O0

[test]
name: a count of 0
global_size: 2
arg_out: 0 buffer float[8] -inf -inf 2 2 inf -inf 4 5
arg_in: 1 buffer float[2] 1 -1
arg_in: 2 int 0
!*/
