// First values with padding and with the addresses of other variables and of constants.
typedef struct Node {
    char tag;
    global struct Node *next;
    constant short *label;
    float3 weights;
} Node;

constant short labels[] = {10, 20, 30, 40};
global Node second = {2, 0, &labels[3], (float3)(4, 5, 6)};
global Node first = {1, &second, &labels[1], (float3)(1, 2, 3)};
global int zeros[1000];

kernel void run(global int *out)
{
    int i = get_global_id(0);
    global Node *node = i % 2 ? first.next : &first;
    zeros[i] += i;
    out[i] = node->tag + *node->label + 100 * (int)node->weights.z + 1000 * (node->label - labels) + zeros[i] +
             10000 * labels[i % 4];
}

/*!
[config]
kernel_name: run
clc_version_min: 20
spirv_validate: false

[test]
name: 7 work-items
global_size: 7
arg_out: 0 buffer int[7] 101321 203643 301323 403645 101325 203647 301327
!*/
