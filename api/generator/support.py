"""The table of what each device supports, from the runtime's sources and registry/unsupported.txt."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from .driver import defined_functions
from .model import Registry
from .text import Files

DEVICES = {"cpu": "CPU", "cuda": "NVIDIA GPU"}
INTRODUCTION = """# Supported functions

<!-- Generated: cmake --build build --target support_table -->

Every function of Level Zero 1.17, on each device. Where the table says no, the call returns
`ZE_RESULT_ERROR_UNSUPPORTED_FEATURE`. The test `support` checks that against both drivers. It needs no GPU, so it does
not check the limits that are named for one."""


class Notes:
    def __init__(self, path: Path) -> None:
        lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]
        self.rows = [line.split(" | ") for line in lines]

    def find(self, name: str, *words: str) -> tuple[list[str], str] | None:
        for kinds, pattern, text in self.rows:
            if set(words) <= set(kinds.split()) and re.fullmatch(pattern, name):
                return kinds.split(), text
        return None

    def cell(self, name: str, device: str, *, is_defined: bool) -> str:
        note = self.find(name, device if is_defined else "absent")
        if not note:
            return "yes" if is_defined else "no: not implemented"
        return f"{'yes' if 'partly' in note[0] else 'no'}: {note[1]}"


def generate(registry: Registry, notes_path: Path, sources: Iterable[Path]) -> Files:
    notes, defined = Notes(notes_path), defined_functions(sources)
    parts = [INTRODUCTION]
    for api in registry.apis:
        functions = sorted(api.functions, key=lambda f: f.name)
        count = sum(f.name in defined for f in functions)
        rows = [["function", "since", *DEVICES.values()], ["---"] * (2 + len(DEVICES))]
        for f in functions:
            cells = [notes.cell(f.name, device, is_defined=f.name in defined) for device in DEVICES]
            rows.append([f"`{f.name}`", f"1.{f.since}", *cells])
        parts.append(f"## {api.name.capitalize()}: {count} of {len(functions)}")
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return {"support.md": "\n\n".join(parts) + "\n"}
