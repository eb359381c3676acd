// Reductions, scans, votes and a broadcast over work-groups whose last sub-group is short.
kernel void run(global int *out, global float *totals, global long *wide)
{
    size_t group = get_group_id(0), size = get_local_size(0) * get_local_size(1);
    int i = group * size + get_local_linear_id(), x = i * 37 % 101 - 50;
    int result = work_group_reduce_add(x);
    result += 3 * work_group_scan_exclusive_add(x);
    result += 5 * work_group_scan_inclusive_max(x);
    result += 7 * work_group_broadcast(x, 2, get_local_size(1) - 1);
    result += 11 * work_group_reduce_min((uint)x);
    result += 13 * (work_group_any(x > 48) != 0);
    result += 17 * (work_group_all(x > -50) != 0);
    out[i] = result;
    totals[group] = work_group_reduce_add(x * 0.25f);
    wide[group] = work_group_reduce_add((long)x << 33);
}

/*!
[config]
kernel_name: run
clc_version_min: 20

[test]
name: 2 groups of 7
global_size: 14
local_size: 7
arg_out: 0 buffer int[14] 104 139 285 357 237 278 380 7 213 345 285 336 195 165
arg_out: 1 buffer float[2] -19.5 4.5
arg_out: 2 buffer long[2] -670014898176 154618822656

[test]
name: 2 groups of 13 x 5
dimensions: 2
global_size: 26 5
local_size: 13 5
arg_out: 0 buffer int[130] -54 -19 127 199 79 120 222 132 203 335 275 326 185 155 236 125 125 236 155 200 341 \
    290 350 218 197 287 185 194 314 242 296 446 404 473 350 338 437 344 362 491 428 476 332 299 377 263 260 368 284 \
    311 449 395 452 317 293 380 275 281 398 323 359 506 461 527 401 187 283 187 252 378 312 357 210 174 249 132 126 \
    231 144 183 318 261 315 177 150 234 126 129 243 165 213 357 309 372 243 225 318 219 231 354 285 327 177 138 210 \
    90 81 183 93 114 246 186 237 96 66 147 36 36 147 66 96 237 186 246 114 93 183 81 90 210
arg_out: 1 buffer float[2] -5.0 -10.75
arg_out: 2 buffer long[2] -171798691840 -369367187456

[test]
name: 1 groups of 128
global_size: 128
local_size: 128
arg_out: 0 buffer int[128] -148 -113 33 105 -15 26 128 38 109 241 181 232 91 61 142 31 31 142 61 106 247 196 256 \
    124 103 193 91 100 220 148 202 352 310 379 256 244 343 250 268 397 334 382 238 205 283 169 166 274 190 217 355 \
    301 358 223 199 286 181 187 304 229 265 412 367 433 307 292 388 292 307 433 367 412 265 229 304 187 181 286 199 \
    223 358 301 355 217 190 274 166 169 283 205 238 382 334 397 268 250 343 244 256 379 310 352 202 163 235 115 106 \
    208 118 139 271 211 262 121 91 172 61 61 172 91 121 262 211 271 139 118 208 106
arg_out: 1 buffer float[1] -19.75
arg_out: 2 buffer long[1] -678604832768
!*/
