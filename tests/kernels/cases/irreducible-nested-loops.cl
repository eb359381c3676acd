// A random kernel. NVIDIA's driver 580 miscompiles its loop with two entries, unless that is given a single one.
#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))
kernel void run(global uint *out, global uchar *marks, global uint *counters, global const uint *in,
                global const uchar *table, uint a, uint b)
{
    uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    uint width = get_global_size(0), total = width * get_global_size(1) * get_global_size(2);
    uint id = (get_global_id(2) * get_global_size(1) + y) * width + x;
    uint u0 = a, u1 = b, v0 = id, v1 = a, v2 = in[id], v3 = x, v4 = y, sum = 0, i0, i1, i2, i3, i4, i5;
    ulong wide = get_global_id(0);
    ushort narrow = x + 65520;
    uchar tiny = 3;
    // The same as `id`, which no compiler can know.
    uint own = id + (v2 != *(volatile global const uint *)(in + id));
    uint words[8];
    uchar bytes[12] = {1, 2, 3};
    for (i0 = 0; i0 < 8; i0++)
        words[i0] = id + i0;
    local uint slots[128];
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    u1 += get_group_id(0);
    wide = wide * 0x100000001b3ul + in[(int)(id * 2 + u1 % 4)];
    bytes[(uint)((int)((uint)wide - 8u) % (int)((me << 2) | 2)) % 12] = me;
    for (i0 = 0; i0 < a % 4 + 1; i0++) {
        { global const uint *p = in + id * 6; v3 = p[0] - p[1] * p[2] + p[3] * p[4] - p[5]; }
        i1 = 0; if ((u1 % 2 ? (uint)wide : y) % 3 == 0) goto middle1;
        top1:
            bytes[(uint)get_local_id(1) % 12] = (uint)v2;
            bytes[(uint)table[(ushort)(uint)((long)(int)(uint)get_local_id(0) >> 1)] % 12] = (uint)v2;
            { uint k, at = (((uint)get_global_id(0) == a) + (get_global_id(0) < a + 20) * 2) % 9000; for (k = 0; k < a * 3; k++) sum = sum * 3 + table[at + k]; }
        middle1:
            v2 = (uint)((float)(in[CLAMP((int)(id + 7u % 4) - 2, 0, (int)total - 1)] & 1023) * 0.25f + (float)((uint)((int)(uint)tiny % (int)(((uint)v2 << 2) | 2)) & 7));
            { uint k, at = i0 % 9000; for (k = 0; k < a * 3; k++) sum = sum * 3 + table[at + k]; }
            if (((uint)get_local_id(0) ^ 1u) % 2 == 0) {
                for (i2 = 0; i2 < ((uint)v3 % ((uint)tiny | 1)) % 5; i2++) {
                    if (a % 2) continue;
                    bytes[((uint)table[32768 + (short)id] * in[CLAMP((int)(id + 1u % 4) - 2, 0, (int)total - 1)]) % 12] = i1;
                }
                { global const uint *p = in + (uint)v2 % total; v0 = p[0] + p[1] * p[2] - p[3]; }
                out[3 * (total + id) + 2] = ((uint)((wide + (uint)v3) / ((ulong)(uint)v2 + 1)) % 3 == 0 ? y : ((uint)get_local_id(1) ^ id));
                v0 = (((uint)v0 | (uint)v2) - b);
            }
        if (++i1 < in[(int)(id * 6 + u1 % 4)] % 4) goto top1;
    }
    out[id] = sum + v0 + 3 * v1 + 5 * v2 + 7 * v3 + 11 * v4 + (uint)(wide ^ wide >> 32) + narrow + tiny + u0 + u1
              + words[v0 % 8] + bytes[v1 % 12];
}
/*!
[config]
levels: O0
spirv_validate: false
kernel_name: run
clc_version_min: 20
dimensions: 3
[test]
global_size: 9 5 2
local_size: 3 5 2
global_offset: 0 0 0
arg_in: 5 uint 5
arg_in: 6 uint 2320368295
arg_in: 0 buffer uint[540] repeat 0
arg_out: 0 buffer uint[540] 1748289886 3149878228 1503157307 2714340006 1162352634 2338817568 3866311351 4048511693 2919456135 1235577941 4191446160 3901826488 788049857 428787753 2187712824 3046210860 1663772790 1322588862 3256912157 4121955609 1247848994 3402966718 1576922881 3424389412 3116093444 635824063 411546854 1842471963 2010234216 288082954 1808196484 1841222737 2262352299 552785724 1032185446 2638682669 191549145 3187245292 175498139 4138889697 716341654 2465096249 4109256065 2291538733 168394728 1711314567 1473342667 2415514967 2711237955 1493042940 3352625986 2402993590 3746121957 2584769167 1284437762 1267177202 2525900479 1712580247 3295532063 2811991316 4127185108 3842791008 2309309749 52549754 1619531264 1796460116 3224469690 904030669 1043739450 2620290288 3701381504 3516726860 1691898722 3831815505 141239379 3030656232 3712317492 20575384 70085653 2852125739 4077099302 156858551 3522321358 3384752518 4031567815 586754769 1741229332 2646660356 2509970172 4102124905 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0 0 0 0 0 0 0 4 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 11 0 0 0 0 0 0 0 0 12 0 0 0 0 0 0 0 0 17 0 0 0 0 0 0 0 0 17 0 0 0 0 0 0 0 0 20 0 0 0 0 0 0 0 0 27 0 0 0 0 0 0 0 0 31 0 0 0 0 0 0 0 0 28 0 0 0 0 0 0 0 0 33 0 0 0 0 0 0 0 0 4 0 0 0 0 0 0 0 0 4 0 0 0 0 0 0 0 0 47 0 0 0 0 0 0 0 0 46 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0 0 0 0 0 0 0 59 0 0 0 0 0 0 0 0 60 0 0 0 0 0 0 0 0 66 0 0 0 0 0 0 0 0 2 0 0 0 0 0 0 0 0 68 0 0 0 0 0 0 0 0 74 0 0 0 0 0 0 0 0 79 0 0 0 0 0 0 0 0 3 0 0 0 0 0 0 0 0 86 0 0 0 0 0 0 0 0 4 0 0 0 0 0 0 0 0 92 0 0 0
arg_in: 1 buffer uchar[180] repeat 0
arg_out: 1 buffer uchar[180] 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
arg_in: 2 buffer uint[4] repeat 0
arg_out: 2 buffer uint[4] 0 0 0 0
arg_in: 3 buffer uint[604] repeat 651278683 3431825087 53 4 3727136489 6 302501237 5 58 80 112 80 233 4 30 11 1 2 5 141 117 583692428 189305935 1415184492 0 7 75 3797850667 241 1 0 3 3728667446 266942571 255 4262449929 23 22 3 2 1884228338 6 4 1716528592 3 3742173513 14 4 177 2 6 2663892497 3566933272 63 5 1817964775 245 2755881358 200 20 3278253715 6 0 66 120375836 225 150 1918300023 130 3 7 3 1284266527 71 0 2473365892 3071409328 2 3610291219 273218344 6 7 7 3020117523 49 1402784078 2690059400 2230017228 3904689209 189 530596328 105 0 7 1233535345 619190569 77
arg_in: 4 buffer uchar[65536] repeat 91 191 53 4 233 6 117 5 58 80 112 80 233 4 30 11 1 2 5 141 117 140 79 108 0 7 75 43 241 1 0 3 54 107 255 9 23 22 3 2 242 6 4 208 3 73 14 4 177 2 6 17 24 63 5 231 245 142 200 20 147 6 0 66 28 225 150 119 130 3 7 3 31 71 0 132 176 2 19 40 6 7 7 19 49 78 136 204 57 189 232 105 0 7 113 41 77
!*/
