"""Writes a random kernel that is both OpenCL C and, with host.h, plain C. It has no undefined behaviour and no race."""

from __future__ import annotations

import random
from dataclasses import replace

from . import frame
from .expressions import Expressions, Place
from .frame import CELLS, COUNTERS, INPUT_WORDS, MAILBOX, OWN_CELLS, ROWS, SHARED, VARIABLES, WORDS

GROUP_SHAPES = [
    (1, 1, 1), (3, 1, 1), (7, 1, 1), (16, 1, 1), (37, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1), (256, 1, 1),
    (4, 4, 1), (8, 8, 1), (16, 4, 1), (32, 2, 1), (5, 3, 1), (12, 6, 1), (24, 2, 1), (2, 16, 1), (1, 9, 1),
    (16, 16, 1), (64, 2, 1), (4, 2, 4), (3, 5, 2), (8, 2, 3),
]  # fmt: skip
OTHER_WAY = "way = b; marks[id]++;"  # the store keeps the branch from becoming a select
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"


class Program(Expressions):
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
        self.own_cells = {kind: self.random.choice(OWN_CELLS) for kind in CELLS}
        self.is_optimised = self.random.random() < 0.5
        self.labels = 0
        attribute = f"__attribute__((intel_reqd_sub_group_size({self.sub_group})))\n" if self.sub_group else ""
        body = []
        while self.left > 0:
            body += self.block(Place())
        self.statements = wanted - self.left
        self.source = f"{attribute}kernel void run{seed}{frame.PROLOGUE}"
        self.source += frame.GROUP_PROLOGUE if self.uses_groups else ""
        self.source += "".join(line + "\n" for line in body) + frame.EPILOGUE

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
            f"{{ uint k; for (k = id; k < total * (a % {INPUT_WORDS}); k += total) sum = sum * 5 + in[k]; }}",
            "{ int k; for (k = 0; k < (int)(a % 6); k++) sum += in[(int)y * (int)a % 9 + k] * in[k * width + x]; }",
            f"{{ uint steps = 0, found = search(in, total, {value}, &steps); {target} = found * 16 + steps; }}",
            f"{{ uint *p = {self.condition(place)} ? (uint *)words + {value} % 8 : {self.pointer(place)}; "
            "*p += sum + 1; }",
            f"quad {self.pick('=', '+=', '^=')} ((global const uint4 *)in)[{self.pick('id', f'{value} % total')}];",
            f"quad = quad * (uint4){{{value}, 3, {self.leaf(place)}, 1}} + (quad >> 3);",
            f"quad[{self.pick('0', '2', f'{self.leaf(place)} % 4')}] = {value};",
            f"record = stir(record, {value});",
            f"{target} += descend({value}, {self.leaf(place)} % 3);",
        ]
        if place.together:
            statements.append(f"{self.pick(*SHARED)} += {self.shared(place)};")
        return [self.random.choice(statements)]

    def pointer(self, place: Place) -> str:
        return self.pick("&v4", "&record.word", "(uint *)out + total + id", f"words + {self.shared(place)} % 8")

    def cell(self, place: Place) -> list[str]:
        """Writes or reads the work-item's own element of some type."""
        kind, value, target = self.pick(*CELLS), self.value(place), self.pick(*WORDS)
        cell = f"((global {kind} *)(cells + {CELLS[kind]} * total))[{self.own_cells[kind]}]"
        choices = {
            "uint4": [f"{cell} = quad;", f"{cell} += quad;", f"quad ^= {cell};"],
            "uint2": [f"{cell} = (uint2){{{value}, sum}};", f"{cell} += (uint2){{{value}, 1}};"],
            "struct record": [f"{cell}.word = {value};", f"{cell}.bytes[{value} % 3]++;", f"record = {cell};"],
            "ulong": [f"{cell} = wide * {value};", f"wide += {cell};"],
            "double": [f"{cell} = {value} * 0.25;", f"{target} += (uint){cell};"],
            "float": [f"{cell} = ({value} & 4095) * 0.5f;", f"{target} += (uint){cell};"],
            "ushort": [f"{cell} = {value};", f"{cell} += {value};", f"{target} += {cell};"],
        }
        return [self.pick(*choices[kind])]

    def meeting(self, place: Place) -> list[str]:
        target, value = self.pick(*WORDS), self.value(place)
        if self.sub_group and self.random.random() < 0.5:
            source = self.pick("get_sub_group_local_id() + 1", lambda: self.value(place), lambda: self.shared(place))
            operation = self.pick("reduce_add", "reduce_max", "scan_inclusive_add", "scan_exclusive_add", "shuffle")
            lane = f", ({source}) % get_sub_group_size()" if operation == "shuffle" else ""
            return [f"{target} = sub_group_{operation}({value}{lane});"]
        other = self.pick("(me + 1) % size", "size - 1 - me", "me / 2", lambda: f"{self.value(place)} % size")
        update = self.pick("", f"if ({self.condition(place)}) {{ slots[me] += {self.leaf(place)}; {OTHER_WAY} }}")
        mailbox = f"((global uint *)(cells + {MAILBOX} * total))[group * size + "
        fold = "if (me < way && me + way < size) slots[me] += slots[me + way];"
        exchange = (f"slots[me] = {value}; way = a; {update}", f"{target} += slots[{other}] + way;")
        phases = self.random.choice([
            exchange,
            exchange,
            exchange,
            (f"{mailbox}me] = {value};", f"{target} += {mailbox}{other}];"),
            (f"tile[me * 3] = {value}; tile[me * 3 + 1] = sum;", f"{target} += tile[({other}) * 3 + a % 2];"),
            ("slots[me] = 0;", f"atomic_add(slots + {other}, {value});", f"{target} += slots[me];"),
            (f"slots[me] = {value};", f"for (way = 128; way; way /= 2) {{ {fold} {BARRIER} }} {target} += slots[0];"),
            (f"if (me == {self.shared(place)} % size) slots[0] = {value};", f"{self.pick(*SHARED)} += slots[0];"),
        ])  # fmt: skip
        return [line for phase in phases for line in (phase, BARRIER)]

    def partial_meeting(self, place: Place) -> list[str]:
        """The lanes that take a branch meet again at its end. On the host all meet after it, and the rest add zero."""
        target, operation = self.pick(*WORDS), self.pick("reduce_add", "reduce_max", "scan_exclusive_add")
        return [
            f"{{ uint part = 0, joins = {self.condition(place)}; if (joins) {{",
            *self.block(self.apart(place)),
            f"part = ON_DEVICE(sub_group_non_uniform_{operation})({self.value(place)}); }}",
            f"part = ON_HOST(sub_group_{operation})(part); if (joins) {target} = part; }}",
        ]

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
        # The translator has no type for the three bits to which clang would cut a selector whose range it knows.
        lines = [f"switch (in[{self.value(place)} % total]) {{"]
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
        kinds = {self.simple: 12, self.cell: 2, self.jump: 2 if place.depth else 0}
        if self.meets and place.together:
            kinds |= {self.meeting: 4, self.partial_meeting: 3 if self.sub_group and place.depth < 5 else 0}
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
