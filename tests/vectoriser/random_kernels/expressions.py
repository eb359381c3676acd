"""Random values and conditions. Each value is a `uint`, and has no side effect."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass

from .frame import INPUT_MARGIN, SHARED, VARIABLES


@dataclass(frozen=True)
class Place:
    """What a statement may do where it stands."""

    depth: int = 0
    together: bool = True  # the whole group is here, so it may meet
    loops: int = 0
    may_leave_loop: bool = False


class Expressions:
    random: random.Random
    uses_groups: bool
    sub_group: int  # 0 if the kernel does not care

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
            f"(uint)(((uint)get_global_id(0) == {shared}) + (get_global_id(0) < a + 20) * 2)",
            f"(uint)table[(ushort){index}]",
            f"(uint)table[32768 + (short){index}]",
            f"words[{index} % 8]",
            f"words[{shared} % 8]",
            f"(uint)bytes[{index} % 12]",
            f"quad[{self.pick('1', '3', f'{index} % 4')}]",
            f"(uint)record.{self.pick('word', 'pair[0]', f'bytes[{index} % 3]')}",
            f"in[x * (total / width) + y + {shared} % 4]",
            f"((int)x - (int)({shared} % 3) < 0 ? 0 : in[(int)y * (int)width + (int)x - (int)({shared} % 3)])",
            f"(uint)((global const ushort *)in)[{self.pick('id', 'id * 2 + 1', 'id * 3', f'{index} % total')}]",
            f"(uint)(((global const ulong *)in)[{self.pick('id', 'id / 2', 'id * 3', f'{index} % total')}] >> 7)",
            f"(uint)table[{self.pick('id', 'id * 3 + 1', '30000 - id')} + {shared} % 4]",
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
            f"(uint)(int)((double)(int){one} * 0.5 - (double)({other} & 255))",
            f"{self.pick('min', 'max', 'rotate', 'mul_hi', 'add_sat', 'abs_diff')}({one}, {other})",
            f"(uint){self.pick('min', 'max')}((int){one}, (int){other})",
            f"{self.pick('popcount', 'clz')}({one})",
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
            f"(int){one} {self.pick('<', '>=')} (int){self.shared(place)} % 40",
            f"(float)({one} & 255) * 0.5f {self.pick('<', '>=', '==')} (float)({self.leaf(place)} & 63)",
        )
