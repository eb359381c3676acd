/* Softmax, a row a work-group: two tree reductions, with values that live across their barriers. */
#define GROUP 128
#ifndef HOST
__kernel void softmax(__global float *out, __global const float *in, int columns)
{
    __local float partial[GROUP];
    int me = get_local_id(0), first = get_group_id(0) * columns, k, step;
    float largest = -1e30f, sum = 0;
    for (k = me; k < columns; k += GROUP)
        largest = fmax(largest, in[first + k]);
    partial[me] = largest;
    for (step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            partial[me] = fmax(partial[me], partial[me + step]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    largest = partial[0];
    for (k = me; k < columns; k += GROUP)
        sum += exp(in[first + k] - largest);
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[me] = sum;
    for (step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            partial[me] += partial[me + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (k = me; k < columns; k += GROUP)
        out[first + k] = exp(in[first + k] - largest) / partial[0];
}
#else
static void describe(void)
{
    int rows = pick(4, 2048, 32768), columns = 1000;
    float *out = buffer(FLOATS, 4L * rows * columns, 1e-7), *in = random_floats(rows * columns, -8, 8);
    launch("softmax", RANGE(rows * GROUP), RANGE(GROUP), "bbi", out, in, columns);
    PARALLEL for (int first = 0; first < rows * columns; first += columns) {
        double sum = 0;
        for (int k = 0; k < columns; k++)
            sum += exp(in[first + k]);
        for (int k = 0; k < columns; k++)
            out[first + k] = exp(in[first + k]) / sum;
    }
}
#endif
