"""Reader for case files: a program, a [config] section and [test] sections, as in piglit's OpenCL program tests."""

from __future__ import annotations

import itertools
import random
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from .values import Type

SUFFIXES = (".cl", ".spvasm")
HEADER = re.compile(r"/\*!(.*?)!\*/", re.S)
LAUNCH_KEYS = {"name", "kernel_name", "dimensions", "global_size", "local_size", "global_offset"}
COMPILER_KEYS = {"build_options", "clc_version_min", "levels", "spirv_extensions", "spirv_validate", "spirv_version"}
KEYS = {
    "config": LAUNCH_KEYS | COMPILER_KEYS | {"device_regex", "require_device_extensions"},
    "test": LAUNCH_KEYS | {"arg_in", "arg_out"},
}

Pairs = list[tuple[str, str]]


@dataclass
class Argument:
    index: int
    type: Type
    is_buffer: bool
    count: int
    numbers: list[float] | None  # None stands for NULL: local memory or a null pointer
    tolerance: float
    in_ulp: bool

    @property
    def size(self) -> int:
        return self.count * self.type.size


@dataclass
class Test:
    name: str
    kernel: str
    global_size: list[int]
    local_size: list[int]  # empty to let the driver choose
    global_offset: list[int]
    inputs: list[Argument]
    outputs: list[Argument]


@dataclass
class Case:
    source: str
    is_assembly: bool
    levels: list[str]  # of optimisation
    clc_version: int
    build_options: list[str]
    spirv_extensions: list[str]
    spirv_version: str
    validate: bool
    device_regex: str
    device_extensions: list[str]
    tests: list[Test]


def read_sections(header: str) -> list[tuple[str, Pairs]]:
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", header))
    sections: list[tuple[str, Pairs]] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if line in ("[config]", "[test]"):
            sections.append((line[1:-1], []))
            continue
        key, colon, value = (part.strip() for part in line.partition(":"))
        if not sections or not colon:
            raise ValueError(f"cannot read {line[:60]!r}")
        name, pairs = sections[-1]
        if key not in KEYS[name]:
            raise ValueError(f"unknown key {key!r} in [{name}]")
        pairs.append((key, value))
    return sections


def read_numbers(words: list[str], element: Type, wanted: int, seed: int) -> list[float] | None:
    if words == ["NULL"]:
        return None
    if words == ["random"]:
        source = random.Random(seed)
        return [element.number(str(source.randrange(128))) for _ in range(wanted)]
    if words[:1] == ["repeat"]:
        return list(itertools.islice(itertools.cycle(map(element.number, words[1:])), wanted))
    return [element.number(word) for word in words]


def read_argument(text: str) -> Argument:
    """INDEX TYPE VALUES, or INDEX buffer|struct TYPE[N] VALUES [tolerance T [ulp]]."""
    index, kind, rest = text.split(None, 2)
    count, is_buffer = 1, kind == "buffer"
    if kind in ("buffer", "struct"):
        match = re.fullmatch(r"(\w+)\s*\[\s*(\d+)\s*\](.*)", rest)
        if not match:
            raise ValueError(f"cannot read {kind} {rest[:40]!r}")
        kind, count, rest = match[1], int(match[2]), match[3]
    words, _, tolerance = (part.split() for part in rest.partition("tolerance"))
    element = Type.parse(kind)
    wanted = count * element.width
    numbers = read_numbers(words, element, wanted, int(index))
    if numbers is not None and len(numbers) != wanted:
        raise ValueError(f"argument {index} has {len(numbers)} values, not {wanted}")
    limit = float(tolerance[0]) if tolerance else 0
    return Argument(int(index), element, is_buffer, count, numbers, limit, tolerance[1:] == ["ulp"])


def read_test(config: dict[str, str], pairs: Pairs) -> Test:
    settings = {"global_size": "1", "dimensions": "1", "name": "", **config, **dict(pairs)}
    if "kernel_name" not in settings:
        raise ValueError("a test has no kernel_name")

    def sizes(key: str) -> list[int]:
        words = settings.get(key, "").replace("NULL", "").split()
        return [int(word, 0) for word in words[: int(settings["dimensions"])]]

    def arguments(wanted: str) -> list[Argument]:
        return [read_argument(value) for key, value in pairs if key == wanted]

    return Test(
        name=settings["name"],
        kernel=settings["kernel_name"],
        global_size=sizes("global_size"),
        local_size=sizes("local_size"),
        global_offset=sizes("global_offset"),
        inputs=arguments("arg_in"),
        outputs=arguments("arg_out"),
    )


def load(path: Path) -> Case:
    """Raises ValueError if the case is malformed."""
    text = path.read_text(encoding="utf-8")
    header = HEADER.search(text)
    if not header:
        raise ValueError("no /*! ... !*/ block")
    sections = read_sections(header[1])
    config = dict(pair for name, pairs in sections if name == "config" for pair in pairs)
    tests = [read_test(config, pairs) for name, pairs in sections if name == "test"]
    if not any(test.outputs for test in tests):
        raise ValueError("no [test] with an arg_out")
    is_assembly = path.suffix == ".spvasm"
    return Case(
        source=text[: header.start()] + "\n" * header[1].count("\n") + text[header.end() :],
        is_assembly=is_assembly,
        levels=["asm"] if is_assembly else config.get("levels", "O0 O2").split(),
        clc_version=max(12, int(config.get("clc_version_min", 12))),
        build_options=shlex.split(config.get("build_options", "")),
        spirv_extensions=config.get("spirv_extensions", "").split(),
        spirv_version=config.get("spirv_version", "1.2" if is_assembly else "1.4"),
        validate=config.get("spirv_validate") != "false",
        device_regex=config.get("device_regex", ""),
        device_extensions=config.get("require_device_extensions", "").split(),
        tests=tests,
    )
