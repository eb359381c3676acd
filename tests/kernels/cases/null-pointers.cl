// A pointer that may be null is followed, stored, compared and cast. In every kind of memory it must stay null.
#define LIST(space, nodes, i)                                     \
    space int *next = in[i] >= 0 ? &nodes[in[i]].value : 0;       \
    nodes[i].next = next;                                         \
    nodes[i].value = 10 + i

#define NODE(name, space) \
    typedef struct {      \
        int value;        \
        space int *next;  \
    } name

#define REPORT(node, space, nodes, i)                                                                     \
    int length = 0;                                                                                       \
    for (space node *at = nodes + i; at; at = (space node *)at->next)                                     \
        length++;                                                                                         \
    out[i] = (in[8 + i] >= 0 ? *next : 0) + 100 * (nodes[i ^ 1].next == 0) + 1000 * length +              \
             100000 * ((ulong)(int *)next == 0)

NODE(local_node, local);
NODE(global_node, global);
NODE(private_node, private);

kernel void in_local(global int *out, global const int *in)
{
    local local_node nodes[8];
    int i = get_local_id(0);
    LIST(local, nodes, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    REPORT(local_node, local, nodes, i);
}

kernel void in_local_argument(global int *out, global const int *in, local local_node *nodes)
{
    int i = get_local_id(0);
    LIST(local, nodes, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    REPORT(local_node, local, nodes, i);
}

kernel void in_global(global int *out, global const int *in, global global_node *nodes)
{
    int i = get_local_id(0);
    LIST(global, nodes, i);
    barrier(CLK_GLOBAL_MEM_FENCE);
    REPORT(global_node, global, nodes, i);
}

kernel void in_private(global int *out, global const int *in)
{
    private_node nodes[8];
    int i = get_local_id(0);
    for (int k = 0; k < 8; k++) {
        LIST(private, nodes, k);
    }
    LIST(private, nodes, i);
    REPORT(private_node, private, nodes, i);
}

// The first local variable may lie at offset zero, which is not null. And a cast to the wrong memory gives null.
kernel void first_and_cast(global int *out, global const int *in)
{
    local int words[8];
    local int *volatile kept;
    int i = get_local_id(0), own = 5;
    words[i] = 10 + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    local int *found = 0;
    for (int k = 0; k < in[8] + 7; k++)
        found = in[k] == i ? words + k : found;
    int *any = in[i] >= 0 ? (int *)(words + in[i]) : &own;
    kept = to_local(any);
    out[i] = (found ? *found : 0) + 100 * (kept == 0) + 1000 * (to_private(any) == 0) + 10000 * (to_global(any) == 0);
}

/*!
[config]
clc_version_min: 20
spirv_validate: false

[test]
name: local variable
kernel_name: in_local
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 2111 101000 2113 101000 3010 4017 101000 3112
arg_in: 1 buffer int[16] 1 -1 3 -1 0 7 -1 2 1 -1 3 -1 0 7 -1 2

[test]
name: local argument
kernel_name: in_local_argument
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 2111 101000 2113 101000 3010 4017 101000 3112
arg_in: 1 buffer int[16] 1 -1 3 -1 0 7 -1 2 1 -1 3 -1 0 7 -1 2
arg_in: 2 buffer long[16] NULL

[test]
name: global
kernel_name: in_global
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 2111 101000 2113 101000 3010 4017 101000 3112
arg_in: 1 buffer int[16] 1 -1 3 -1 0 7 -1 2 1 -1 3 -1 0 7 -1 2
arg_in: 2 buffer long[16] repeat 0

[test]
name: private
kernel_name: in_private
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 2111 101000 2113 101000 3010 4017 101000 3112
arg_in: 1 buffer int[16] 1 -1 3 -1 0 7 -1 2 1 -1 3 -1 0 7 -1 2

[test]
name: search and casts
kernel_name: first_and_cast
global_size: 8
local_size: 8
arg_out: 0 buffer int[8] 11014 10110 11017 10112 11000 11000 10100 11015
arg_in: 1 buffer int[16] 1 -1 3 -1 0 7 -1 2 1 -1 3 -1 0 7 -1 2
!*/
