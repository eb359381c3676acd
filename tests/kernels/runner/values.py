"""OpenCL C data types: text to bytes, and comparison with a tolerance."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

CODES = dict(zip(["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"], "bBhHiIqQ"))
CODES.update(half="e", float="f", double="d")
BIT_CODES = {"e": "H", "f": "I", "d": "Q"}


@dataclass(frozen=True)
class Type:
    code: str  # struct code of one component
    width: int  # components in one element

    @classmethod
    def parse(cls, text: str) -> Type:
        match = re.fullmatch(r"([a-z]+)(2|3|4|8|16)?", text)
        if not match or match[1] not in CODES:
            raise ValueError(f"unknown type {text!r}")
        return cls(CODES[match[1]], int(match[2] or 1))

    @property
    def is_float(self) -> bool:
        return self.code in BIT_CODES

    @property
    def slots(self) -> int:
        """Components of storage in one element: a 3-vector takes four."""
        return 4 if self.width == 3 else self.width

    @property
    def size(self) -> int:
        return self.slots * struct.calcsize(self.code)

    def number(self, token: str) -> float:
        """The value of a literal once it is stored in one component."""
        if self.is_float:
            real = float.fromhex(token) if "x" in token.lower() else float(token)
            try:
                return float(struct.unpack("<" + self.code, struct.pack("<" + self.code, real))[0])
            except OverflowError:
                return math.copysign(math.inf, real)
        value = int(token, 8 if re.fullmatch(r"[-+]?0\d+", token) else 0)
        span = 1 << 8 * struct.calcsize(self.code)
        value %= span
        return value - span if self.code.islower() and value >= span // 2 else value

    def pack(self, numbers: Sequence[float]) -> bytes:
        if self.width == 3:
            numbers = [n for i in range(0, len(numbers), 3) for n in (*numbers[i : i + 3], 0)]
        return struct.pack(f"<{len(numbers)}{self.code}", *numbers)

    def unpack(self, data: bytes, count: int) -> list[float]:
        numbers = struct.unpack_from(f"<{count * self.slots}{self.code}", data)
        return [n for i, n in enumerate(numbers) if i % self.slots < self.width]

    def rank(self, value: float) -> int:
        """Position of a float among all floats of this type; both zeros are at 0."""
        magnitude = struct.pack("<" + self.code, abs(value))
        position: int = struct.unpack("<" + BIT_CODES[self.code], magnitude)[0]
        return -position if value < 0 else position

    def close(self, got: float, want: float, tolerance: float, in_ulp: bool) -> bool:
        if got == want:
            return True
        if self.is_float:
            if not (math.isfinite(got) and math.isfinite(want)):
                return math.isnan(got) and math.isnan(want)
            if in_ulp:
                return abs(self.rank(got) - self.rank(want)) <= tolerance
        return abs(got - want) <= tolerance
