/* As much of OpenCL C as the random kernels use. host.c defines it. */
#pragma once

#include <stddef.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef uint uint2 __attribute__((vector_size(8)));
typedef uint uint4 __attribute__((vector_size(16)));

#define kernel
#define global
#define local static
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

size_t get_global_id(int dimension);
size_t get_global_offset(int dimension);
size_t get_global_size(int dimension);
size_t get_group_id(int dimension);
size_t get_local_id(int dimension);
size_t get_local_size(int dimension);
uint get_sub_group_id(void);
uint get_sub_group_local_id(void);
uint get_sub_group_size(void);

uint rotate(uint value, uint count);
uint mul_hi(uint a, uint b);
uint add_sat(uint a, uint b);
uint abs_diff(uint a, uint b);
uint popcount(uint value);
uint clz(uint value);

void barrier(int flags);
void atomic_add(uint *address, uint value);
/* The whole group must reach these. */
uint sub_group_reduce_add(uint value);
uint sub_group_reduce_max(uint value);
uint sub_group_scan_inclusive_add(uint value);
uint sub_group_scan_exclusive_add(uint value);
uint sub_group_shuffle(uint value, uint lane);

struct launch {
    uint group_size[3], group_count[3], offset[3];
    uint sub_group_size;
    uint a, b;
    void (*run)(uint *out, uchar *marks, uint *counters, uchar *cells, const uint *in, const uchar *table, uint a,
                uint b);
    void *buffers[6];
};

void run_launch(const struct launch *given);
