// The work-items of a sub-group recurse to different depths, in a loop whose counter is the same for all of them.
uint climb(private uint *below, uint levels)
{
    uint here[6] = {1, 2, 3};
    uint old = below[levels % 6]++;
    here[below[0] % 6] = old;
    return (levels ? climb(here, levels - 1) * 3 : 0) + here[levels % 6];
}

uint descend(uint value, uint levels)
{
    return levels ? descend(value * 5 + 1, levels - 1) * 3 ^ value : value;
}

#define KERNEL(name, step)                                            \
    kernel void name(global uint *out, uint rounds)                   \
    {                                                                 \
        uint id = get_global_id(0), value = id, sum = 0;              \
        uint words[6] = {id, id + 1, id + 2, id + 3, id + 4, id + 5}; \
        for (uint round = 0; round < rounds; round++) {               \
            value += step;                                            \
            sum = sum * 3 + round + value;                            \
        }                                                             \
        out[id] = sum % 1000;                                         \
    }

KERNEL(always, climb(words, value % 12))
KERNEL(sometimes, (value + round) % 3 ? climb(words, value % 12) : round + 1)
KERNEL(in_registers, descend(value, value % 12))

/*!
[config]
spirv_validate: false

[test]
name: with private memory
kernel_name: always
global_size: 32
local_size: 32
arg_in: 1 uint 35
arg_out: 0 buffer uint[32] 277 565 868 967 803 746 461 159 769 851 34 864 373 153 560 923 \
                           55 930 197 307 25 931 190 720 469 741 252 879 11 114 933 455

[test]
name: under a branch
kernel_name: sometimes
global_size: 32
local_size: 32
arg_in: 1 uint 35
arg_out: 0 buffer uint[32] 820 291 280 55 200 48 992 427 880 13 619 110 168 163 756 775 \
                           448 596 288 355 768 769 887 694 812 331 528 495 400 144 288 987

[test]
name: without private memory
kernel_name: in_registers
global_size: 32
local_size: 32
arg_in: 1 uint 35
arg_out: 0 buffer uint[32] 85 961 650 588 437 481 26 544 469 277 98 852 17 833 582 672 \
                           813 485 746 756 49 305 302 80 557 185 178 804 25 993 826 776
!*/
