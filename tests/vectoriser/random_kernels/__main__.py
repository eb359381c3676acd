"""Writes random kernels as case files for the runner in tests/kernels."""

import argparse
import ctypes
import itertools
import math
import os
import random
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .program import COUNTERS, INPUT_MARGIN, ROWS, TABLE_BYTES, Program

HERE = Path(__file__).parent
BATCH = 50  # kernels for one run of the C compiler
PATTERN_LENGTH = 97


class Launch(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint * 3) for name in ("group_size", "group_count", "offset")),
        *((name, ctypes.c_uint) for name in ("sub_group_size", "a", "b")),
        ("run", ctypes.c_void_p),
        ("buffers", ctypes.c_void_p * 5),
    )


def build_for_host(programs: dict[int, Program], library: Path) -> ctypes.CDLL:
    source = "".join(program.source.replace(" run(", f" run{seed}(") for seed, program in programs.items())
    command = [os.environ.get("CC", "cc"), "-w", "-shared", "-fPIC", "-include", str(HERE / "host.h")]
    subprocess.run([*command, str(HERE / "host.c"), "-xc", "-", "-o", library], input=source, text=True, check=True)
    return ctypes.CDLL(str(library))


def words(values: Iterable[int]) -> str:
    return " ".join(map(str, values))


def make_case(seed: int, program: Program, host: ctypes.CDLL) -> str:
    source = random.Random(seed)
    global_size = [size * count for size, count in zip(program.group, program.groups)]
    items = math.prod(global_size)
    numbers = [source.getrandbits(source.choice([3, 8, 32])) for _ in range(PATTERN_LENGTH)]
    a, b = source.getrandbits(4), source.getrandbits(32)
    # Type, length, and the pattern that fills it. The kernel writes the first three.
    buffers = [
        ("uint", ROWS * items, [0]),
        ("uchar", 2 * items, [0]),
        ("uint", COUNTERS, [0]),
        ("uint", 6 * items + INPUT_MARGIN, numbers),
        ("uchar", TABLE_BYTES, [number % 256 for number in numbers]),
    ]
    arrays = [
        ((ctypes.c_uint if kind == "uint" else ctypes.c_ubyte) * length)(
            *itertools.islice(itertools.cycle(fill), length)
        )
        for kind, length, fill in buffers
    ]
    kernel = ctypes.cast(host[f"run{seed}"], ctypes.c_void_p)
    addresses = tuple(map(ctypes.addressof, arrays))
    launch = Launch(program.group, program.groups, program.offset, program.sub_group, a, b, kernel, addresses)
    host.run_launch(ctypes.byref(launch))

    # The translator refuses most of these kernels once clang has optimised them, and misorders the blocks of some.
    lines = ["/*!", "[config]", "levels: O0", "spirv_validate: false"]
    lines += ["kernel_name: run", "clc_version_min: 20", "dimensions: 3", "[test]"]
    lines += [f"global_size: {words(global_size)}", f"local_size: {words(program.group)}"]
    lines += [f"global_offset: {words(program.offset)}", f"arg_in: 5 uint {a}", f"arg_in: 6 uint {b}"]
    for index, (kind, length, fill) in enumerate(buffers):
        lines.append(f"arg_in: {index} buffer {kind}[{length}] repeat {words(fill)}")
        if index < 3:
            lines.append(f"arg_out: {index} buffer {kind}[{length}] {words(arrays[index][:])}")
    return program.source + "\n".join([*lines, "!*/", ""])


def main() -> None:
    parser = argparse.ArgumentParser(prog="random_kernels", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--statements", type=int, default=60, help="about the most in one kernel")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    with tempfile.TemporaryDirectory() as scratch:
        for start in range(0, len(seeds), BATCH):
            programs = {seed: Program(seed, options.statements) for seed in seeds[start : start + BATCH]}
            host = build_for_host(programs, Path(scratch) / f"host{start}.so")
            for seed, program in programs.items():
                (options.folder / f"random-{seed}.cl").write_text(make_case(seed, program, host))


if __name__ == "__main__":
    main()
