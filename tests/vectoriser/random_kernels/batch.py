"""A batch is a file of launches with digests of their results. Beside it lie each kernel's source and SPIR-V."""

import contextlib
import ctypes
import hashlib
import json
import math
import os
import random
import re
import struct
import subprocess
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runner.level_zero import Launch
from runner.spirv import CLANG, Untranslated, run_tool

from .frame import CELL_BYTES, COUNTERS, INPUT_MARGIN, INPUT_WORDS, PRELUDE, ROWS, TABLE_BYTES
from .program import Program

HERE = Path(__file__).parent
PATTERN_LENGTH = 97
OUTPUTS = ("out", "marks", "counters", "cells")
TRANSLATOR = ["llvm-spirv-15", "-o", "-"]


class HostLaunch(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint * 3) for name in ("group_size", "group_count", "offset")),
        *((name, ctypes.c_uint) for name in ("sub_group_size", "a", "b")),
        ("run", ctypes.c_void_p),
        ("buffers", ctypes.c_void_p * 6),
    )


@dataclass
class Kernel:
    seed: int
    statements: int
    group: list[int]
    groups: list[int]
    offset: list[int]
    sub_group: int
    is_optimised: bool
    expected: list[str] = field(default_factory=list)

    def launch(self) -> Launch:
        source = random.Random(self.seed)
        global_size = [size * count for size, count in zip(self.group, self.groups)]
        items = math.prod(global_size)
        numbers = [source.getrandbits(source.choice([3, 8, 32])) for _ in range(PATTERN_LENGTH)]
        words = struct.pack(f"{PATTERN_LENGTH}I", *numbers)
        buffers = [bytes(4 * ROWS * items), bytes(2 * items), bytes(4 * COUNTERS), bytes(CELL_BYTES * items)]
        buffers += [repeat(words, 4 * (INPUT_WORDS * items + INPUT_MARGIN)), repeat(words[::4], TABLE_BYTES)]
        launch = Launch(f"run{self.seed}", global_size, self.group, self.offset, dict(enumerate(buffers)))
        launch.values = {index: (4, struct.pack("I", source.getrandbits(bits))) for index, bits in ((6, 4), (7, 32))}
        return launch


def repeat(pattern: bytes, size: int) -> bytes:
    return (pattern * (size // len(pattern) + 1))[:size]


def digests(buffers: dict[int, bytes]) -> list[str]:
    return [hashlib.sha256(buffers[index]).hexdigest()[:16] for index in range(len(OUTPUTS))]


def build_for_host(source: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as scratch:
        command = [os.environ.get("CC", "cc"), "-w", "-pipe", "-shared", "-fPIC", "-include", str(HERE / "host.h")]
        command += [str(HERE / "host.c"), "-xc", "-", "-o", f"{scratch}/host.so"]
        subprocess.run(command, input=source.encode(), check=True)
        return ctypes.CDLL(f"{scratch}/host.so")


def run_on_host(kernel: Kernel, host: ctypes.CDLL) -> dict[int, bytes]:
    launch = kernel.launch()
    arrays = [ctypes.create_string_buffer(data, len(data)) for data in launch.buffers.values()]
    shape = map(tuple, (kernel.group, kernel.groups, kernel.offset))
    values = (struct.unpack("I", value)[0] for _, value in launch.values.values() if value)
    function = ctypes.cast(host[launch.kernel], ctypes.c_void_p)
    addresses = tuple(map(ctypes.addressof, arrays))
    host.run_launch(ctypes.byref(HostLaunch(*shape, kernel.sub_group, *values, function, addresses)))
    return {index: array.raw for index, array in enumerate(arrays)}


def translate(source: str, optimise: bool) -> tuple[bytes, bool]:
    """The module, and whether clang has optimised it: the translator refuses some of what it then makes."""
    clang = [*CLANG.split(), "-cl-std=CL2.0", "-fno-strict-aliasing", "-o", "-"]
    if optimise:
        listing = run_tool([*clang, "-O2", "-S", "-fno-vectorize", "-fno-slp-vectorize"], source.encode())
        listing = re.sub(rb"= freeze (<.*?>|\S+) ([^,\n]+)", rb"= bitcast \1 \2 to \1", listing)
        bitcode = run_tool([*clang, "-x", "ir", "-Xclang", "-disable-llvm-passes"], listing)
        with contextlib.suppress(Untranslated):
            return run_tool(TRANSLATOR, bitcode), True
    return run_tool(TRANSLATOR, run_tool([*clang, "-O0"], source.encode())), False


def write(path: Path, programs: dict[int, Program]) -> None:
    host = build_for_host(PRELUDE + "".join(program.source for program in programs.values()))
    kernels = []
    for seed, made in programs.items():
        path.with_name(f"{seed}.cl").write_text(PRELUDE + made.source)
        module, is_optimised = translate(PRELUDE + made.source, made.is_optimised)
        path.with_name(f"{seed}.spv").write_bytes(module)
        shape = list(made.group), list(made.groups), list(made.offset)
        kernel = Kernel(seed, made.statements, *shape, made.sub_group, is_optimised)
        kernel.expected = digests(run_on_host(kernel, host))
        kernels.append(asdict(kernel))
    path.with_suffix(".json").write_text(json.dumps(kernels))


def read(path: Path) -> list[Kernel]:
    return [Kernel(**fields) for fields in json.loads(path.with_suffix(".json").read_text())]
