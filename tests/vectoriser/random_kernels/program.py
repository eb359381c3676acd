"""Writes a random kernel that is both OpenCL C and, with host.h, plain C. It has no undefined behaviour and no race."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

ROWS = 6  # of results for each work-item
COUNTERS = 4
TABLE_BYTES = 65536  # so that a 16-bit index can wrap within it
INPUT_MARGIN = 64

GROUP_SHAPES = [
    (1, 1, 1), (3, 1, 1), (7, 1, 1), (16, 1, 1), (37, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1),
    (4, 4, 1), (8, 8, 1), (16, 4, 1), (32, 2, 1), (5, 3, 1), (12, 6, 1), (24, 2, 1), (2, 16, 1), (1, 9, 1),
    (4, 2, 4), (3, 5, 2), (8, 2, 3),
]  # fmt: skip
WORDS = ["v0", "v1", "v2", "v3", "v4"]
VARIABLES = [*WORDS, "wide", "narrow", "tiny"]
SHARED = ["u0", "u1"]  # the same in all work-items of a group
OTHER_WAY = "way = b; marks[id]++;"  # the store keeps the branch from becoming a select

PROLOGUE = """\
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
"""
GROUP_PROLOGUE = """\
    local uint slots[128];
    uint way; // differs between work-items only by the way that they came
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    u1 += get_group_id(0);
"""
EPILOGUE = """\
    out[id] = sum + v0 + 3 * v1 + 5 * v2 + 7 * v3 + 11 * v4 + (uint)(wide ^ wide >> 32) + narrow + tiny + u0 + u1
              + words[v0 % 8] + bytes[v1 % 12];
}
"""


@dataclass(frozen=True)
class Place:
    """What a statement may do where it stands."""

    depth: int = 0
    together: bool = True  # the whole group is here, so it may meet
    loops: int = 0
    may_leave_loop: bool = False


class Program:
    def __init__(self, seed: int, lengths: list[int], sub_groups: list[int]) -> None:
        self.random = random.Random(seed)
        # Compile time follows length, and most faults need only a few statements, so long kernels are the rarer.
        self.left = wanted = min(max(lengths), int(min(lengths) * self.random.paretovariate(1.35)))
        self.uses_groups = self.random.random() < 0.7
        self.meets = self.uses_groups and self.random.random() < 0.7
        self.sub_group = self.random.choice(sub_groups) if self.meets and self.random.random() < 0.5 else 0
        self.group = self.random.choice(GROUP_SHAPES)
        self.groups = (self.random.randint(1, 3), self.random.randint(1, 2), 1)
        self.offset = (self.random.choice([0, 0, 5, 2**31 - 9]), self.random.choice([0, 0, 0, 2]), 0)
        self.labels = 0
        attribute = f"__attribute__((intel_reqd_sub_group_size({self.sub_group})))\n" if self.sub_group else ""
        body = []
        while self.left > 0:
            body += self.block(Place())
        self.statements = wanted - self.left
        self.source = PROLOGUE.replace("kernel void run", f"{attribute}kernel void run{seed}")
        self.source += GROUP_PROLOGUE if self.uses_groups else ""
        self.source += "".join(line + "\n" for line in body) + EPILOGUE

    def pick(self, *choices: str | Callable[[], str]) -> str:
        choice = self.random.choice(choices)
        return choice if isinstance(choice, str) else choice()

    def small(self) -> str:
        return f"{self.random.choice([0, 1, 1, 2, 3, 4, 7, 8, 16, 31, 32])}u"

    def shared(self, place: Place) -> str:
        counters = [f"i{level}" for level in range(place.loops)] if place.together else []
        return self.pick("a", "b", *SHARED, *counters, self.small)

    def leaf(self, place: Place) -> str:
        ids = ["me", "(uint)get_local_id(0)", "(uint)get_local_id(1)"] if self.uses_groups else []
        lanes = ["get_sub_group_local_id()", "get_sub_group_id()"] if self.sub_group else []
        counters = [f"i{level}" for level in range(place.loops)]
        variables = [f"(uint){name}" for name in VARIABLES]
        return self.pick(*variables, "id", "x", "y", *ids, *lanes, *counters, lambda: self.shared(place))

    def load(self, place: Place, depth: int) -> str:
        index, shared = self.value(place, depth), self.shared(place)
        return self.pick(
            f"in[id + {shared} % {INPUT_MARGIN}]",
            f"in[(int)(id * {self.random.randint(2, 6)} + {shared} % 4)]",
            f"in[total - 1 - id + {self.small()}]",
            f"in[id / {self.random.choice([2, 4, 8, 32])}]",
            f"in[y * width + {shared} % 8]",
            f"in[{index} % total]",
            f"in[{index} & 31]",
            f"in[CLAMP((int)(id + {shared} % 4) - 2, 0, (int)total - 1)]",
            f"in[id / (b % 50 + 1) + (id + {self.small()}) % (a * 9 + 1) % total]",
            "in[(id & ((1u << a % 8) - 1)) + (id ^ (a & 4) << 3)]",
            f"(((uint)get_global_id(0) == {shared}) + (get_global_id(0) < a + 20) * 2)",
            f"(uint)table[(ushort){index}]",
            f"(uint)table[32768 + (short){index}]",
            f"words[{index} % 8]",
            f"words[{shared} % 8]",
            f"(uint)bytes[{index} % 12]",
        )

    def value(self, place: Place, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.25:
            return self.leaf(place)
        one, other = self.value(place, depth - 1), self.value(place, depth - 1)
        return self.pick(
            f"({one} + {other})",
            f"({one} - {self.shared(place)})",
            f"({one} {self.pick('*', '&', '|', '^')} {self.pick(other, self.small)})",
            f"({one} {self.pick('<<', '>>')} {self.random.choice([1, 2, 3, 5, 16])})",
            f"({one} {self.pick('/', '%')} ({self.pick(other, self.small, lambda: self.shared(place))} | 1))",
            f"(uint)((int){one} {self.pick('/', '%')} (int)(({other} << 2) | 2))",
            f"(uint)((wide + {one}) {self.pick('/', '%')} ((ulong){other} + 1))",
            f"(uint)((long)(int){one} >> {self.random.choice([1, 20, 33])})",
            f"(uint)((float)({one} & 1023) * 0.25f + (float)({other} & 7))",
            lambda: f"({self.condition(place, depth - 1)} ? {one} : {other})",
            lambda: self.load(place, depth - 1),
            lambda: self.load(place, depth - 1),
        )

    def condition(self, place: Place, depth: int = 1) -> str:
        one = self.value(place, depth)
        return self.pick(
            f"{one} % {self.random.choice([2, 3, 5, 40])} == 0",
            f"{one} {self.pick('<', '>', '!=')} {self.pick(self.small, lambda: self.value(place, depth))}",
            f"({one} & 4) && {self.value(place, depth)} % 3",
            f"{self.shared(place)} % 2",
        )

    def simple(self, place: Place) -> list[str]:
        value, target = self.value(place), self.pick(*VARIABLES)
        row = self.random.randint(1, ROWS // 2 - 1)
        column = self.random.randrange(ROWS // 2)
        statements = [
            f"{target} = {value};",
            f"{target} += {self.pick(value, lambda: self.shared(place))};",
            f"sum = sum * 31 + {value};",
            f"wide = wide * 0x100000001b3ul + {value};",
            f"words[{self.pick(value, lambda: self.shared(place))} % 8] += {self.leaf(place)};",
            f"bytes[{value} % 12] = {self.leaf(place)};",
            f"out[{row} * total + id] += {value};",
            f"out[{ROWS // 2} * (total + id) + {column}] = {value};",
            " ".join(f"out[{ROWS // 2} * (total + id) + {i}] = {self.leaf(place)};" for i in range(ROWS // 2)),
            f"{{ global const uint *p = in + {value} % total; {target} = p[0] + p[1] * p[2] - p[3]; }}",
            f"{{ global uint *p = out + {ROWS // 2} * (total + own); p[0] = sum; p[1] = {value}; }}",
            f"{{ uint k = {value} % total, end = k + {self.leaf(place)} % 20; for (; k < end; k++) sum += in[k]; }}",
            f"{{ uint k, at = {value} % 9000; for (k = 0; k < a * 3; k++) sum = sum * 3 + table[at + k]; }}",
            f"{{ global const uint *p = in + id * 6; {target} = p[0] - p[1] * p[2] + p[3] * p[4] - p[5]; }}",
            f"{{ uint k = {value} % total; while (k < total && k % 9) sum += words[in[k++] % 8] + x; v3 += k; }}",
            f"marks[{self.pick('id', 'total + total - 1 - id')}] = {value};",
            f"atomic_add(counters + {self.pick(value, self.small)} % {COUNTERS}, {self.leaf(place)});",
        ]
        if place.together:
            statements.append(f"{self.pick(*SHARED)} += {self.shared(place)};")
        return [self.random.choice(statements)]

    def meeting(self, place: Place) -> list[str]:
        target, value = self.pick(*WORDS), self.value(place)
        if self.sub_group and self.random.random() < 0.5:
            source = self.pick("get_sub_group_local_id() + 1", lambda: self.value(place), lambda: self.shared(place))
            operation = self.pick("reduce_add", "reduce_max", "scan_inclusive_add", "scan_exclusive_add", "shuffle")
            lane = f", ({source}) % get_sub_group_size()" if operation == "shuffle" else ""
            return [f"{target} = sub_group_{operation}({value}{lane});"]
        other = self.pick("(me + 1) % size", "size - 1 - me", "me / 2", lambda: f"{self.value(place)} % size")
        update = self.pick("", f"if ({self.condition(place)}) {{ slots[me] += {self.leaf(place)}; {OTHER_WAY} }}")
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
        return [f"slots[me] = {value}; way = a; {update}", barrier, f"{target} += slots[{other}] + way;", barrier]

    def apart(self, place: Place) -> Place:
        """Some lanes only. They must not leave a loop whose barriers the others still meet at."""
        return replace(place, together=False, may_leave_loop=place.may_leave_loop and not place.together)

    def branch(self, place: Place) -> list[str]:
        is_shared = place.together and self.random.random() < 0.4
        condition = f"{self.shared(place)} % 3" if is_shared else self.condition(place)
        inner = place if is_shared else self.apart(place)
        otherwise = ["} else {", *self.block(inner)] if self.random.random() < 0.5 else []
        return [f"if ({condition}) {{", *self.block(inner), *otherwise, "}"]

    def loop(self, place: Place) -> list[str]:
        counter = f"i{place.loops}"
        is_shared = self.random.random() < 0.5
        limit = f"{self.pick('a', 'b', self.small)} % 4 + 1" if is_shared else f"{self.value(place, 1)} % 5"
        together = place.together and is_shared and self.random.random() < 0.6
        inner = replace(place, together=together, loops=place.loops + 1, may_leave_loop=True)
        return [f"for ({counter} = 0; {counter} < {limit}; {counter}++) {{", *self.block(inner), "}"]

    def switch(self, place: Place) -> list[str]:
        lines = [f"switch ({self.value(place)} % 5) {{"]
        inner = replace(place, together=False, may_leave_loop=False)
        for label in ("case 0", "case 3", "default"):
            lines += [f"{label}:", *self.block(inner), self.pick("break;", ";")]
        return [*lines, "}"]

    def tangle(self, place: Place) -> list[str]:
        """A loop with two ways in."""
        self.labels += 1
        top, middle, counter = f"top{self.labels}", f"middle{self.labels}", f"i{place.loops}"
        inner = replace(place, together=False, loops=place.loops + 1, may_leave_loop=False)
        return [
            f"{counter} = 0; if ({self.condition(place)}) goto {middle};",
            *(f"{top}:", *self.block(inner), f"{middle}:", *self.block(inner)),
            f"if (++{counter} < {self.value(place, 1)} % 4) goto {top};",
        ]

    def jump(self, place: Place) -> list[str]:
        ways = ["break;", "continue;"] if place.may_leave_loop else []
        ways += [] if self.meets else ["{ out[id] = sum; return; }"]
        if not ways:
            return self.simple(place)
        condition = f"{self.shared(place)} % 5 == 0" if place.together and place.loops else self.condition(place)
        return [f"if ({condition}) {self.pick(*ways)}"]

    def block(self, place: Place) -> list[str]:
        kinds = {self.simple: 12, self.jump: 2 if place.depth else 0}
        if self.meets and place.together:
            kinds[self.meeting] = 4
        if place.depth < 5 and self.left > 0:
            kinds |= {self.branch: 4, self.loop: 3, self.switch: 1, self.tangle: 1}
        lines = []
        for _ in range(self.random.randint(1, 4)):
            self.left -= 1
            (kind,) = self.random.choices(list(kinds), list(kinds.values()))
            lines += kind(replace(place, depth=place.depth + 1))
            if self.left <= 0:
                break
        return ["    " + line for line in lines]
