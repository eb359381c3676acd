"""A batch is three files: the source of some kernels, their SPIR-V, and their launches with digests of the results."""

import ctypes
import hashlib
import json
import math
import os
import random
import struct
import subprocess
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runner.level_zero import Launch
from runner.spirv import CLANG, run_tool

from .program import COUNTERS, INPUT_MARGIN, ROWS, TABLE_BYTES, Program

HERE = Path(__file__).parent
PATTERN_LENGTH = 97
OUTPUTS = ("out", "marks", "counters")


class HostLaunch(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint * 3) for name in ("group_size", "group_count", "offset")),
        *((name, ctypes.c_uint) for name in ("sub_group_size", "a", "b")),
        ("run", ctypes.c_void_p),
        ("buffers", ctypes.c_void_p * 5),
    )


@dataclass
class Kernel:
    seed: int
    statements: int
    group: list[int]
    groups: list[int]
    offset: list[int]
    sub_group: int
    expected: list[str] = field(default_factory=list)

    def launch(self) -> Launch:
        source = random.Random(self.seed)
        global_size = [size * count for size, count in zip(self.group, self.groups)]
        items = math.prod(global_size)
        numbers = [source.getrandbits(source.choice([3, 8, 32])) for _ in range(PATTERN_LENGTH)]
        words = struct.pack(f"{PATTERN_LENGTH}I", *numbers)
        buffers = [bytes(4 * ROWS * items), bytes(2 * items), bytes(4 * COUNTERS)]
        buffers += [repeat(words, 4 * (6 * items + INPUT_MARGIN)), repeat(words[::4], TABLE_BYTES)]
        launch = Launch(f"run{self.seed}", global_size, self.group, self.offset, dict(enumerate(buffers)))
        launch.values = {index: (4, struct.pack("I", source.getrandbits(bits))) for index, bits in ((5, 4), (6, 32))}
        return launch


def repeat(pattern: bytes, size: int) -> bytes:
    return (pattern * (size // len(pattern) + 1))[:size]


def digests(buffers: dict[int, bytes]) -> list[str]:
    return [hashlib.sha256(buffers[index]).hexdigest()[:16] for index in range(len(OUTPUTS))]


def build_for_host(source: Path) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as scratch:
        command = [os.environ.get("CC", "cc"), "-w", "-pipe", "-shared", "-fPIC", "-include", str(HERE / "host.h")]
        subprocess.run([*command, HERE / "host.c", "-xc", source, "-o", f"{scratch}/host.so"], check=True)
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


def write(path: Path, programs: dict[int, Program]) -> None:
    source = "".join(program.source for program in programs.values())
    path.with_suffix(".cl").write_text(source)
    # The translator refuses most of these kernels once clang has optimised them.
    bitcode = run_tool([*CLANG.split(), "-cl-std=CL2.0", "-O0", "-o", "-"], source.encode())
    path.with_suffix(".spv").write_bytes(run_tool(["llvm-spirv-15", "-o", "-"], bitcode))
    host = build_for_host(path.with_suffix(".cl"))
    kernels = []
    for seed, made in programs.items():
        kernel = Kernel(seed, made.statements, list(made.group), list(made.groups), list(made.offset), made.sub_group)
        kernel.expected = digests(run_on_host(kernel, host))
        kernels.append(asdict(kernel))
    path.with_suffix(".json").write_text(json.dumps(kernels))


def read(path: Path) -> tuple[bytes, list[Kernel]]:
    kernels = [Kernel(**fields) for fields in json.loads(path.with_suffix(".json").read_text())]
    return path.with_suffix(".spv").read_bytes(), kernels
