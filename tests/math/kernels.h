/* What the kernels share. Each reads planes of operands from one buffer and writes planes of results to another. */
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

/* With these, a scalar is a vector whose width is left out. */
#define vload(index, pointer) (pointer)[index]
#define vstore(value, index, pointer) (pointer)[index] = (value)

/* A plane has an element for each work-item. */
#define AT(plane) ((plane) * get_global_size(0) + get_global_id(0))
