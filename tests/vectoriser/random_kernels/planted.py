"""Shows that the random kernels notice faults: each is planted in a copy of one source file, which is linked into a
copy of the compiler."""

from __future__ import annotations

import itertools
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from runner.worker import Worker

from .compare import FAILED, PASSED, outcomes

COMPILER = "libexec/sealevel/sealevel-compiler"


class Fault(NamedTuple):
    name: str
    file: str  # in src/compiler/cpu
    right: str
    wrong: str
    isa: str = ""  # for a fault in code that AVX-512 does without


NOT_TAKEN = 'LLVMBuildNot(w->c->builder, taken, "")'
KEEP_IDLE = "if (!sl_mask_is_full(w))\n            piece"
RELOAD = "sl_load_slot(c, crossing->slot)"
FAULTS = [Fault(*fields) for fields in (
    ("idle lanes take a branch", "linearize.c", "sl_build_blend(w, taken, none)", "taken"),
    ("idle lanes take its other side", "linearize.c", f"sl_build_blend(w, {NOT_TAKEN}, none)", NOT_TAKEN),
    ("a join forgets the lanes that came first", "linearize.c", "sl_is_header(to) ? mask :", "true ? mask :"),
    ("a join overwrites their values", "linearize.c", "blends ? mask : NULL", "NULL"),
    ("a block has the mask from before a branch", "linearize.c", "index >= dominator->", "index > dominator->"),
    ("a loop ends with its first lane", "linearize.c", "any(c, l->w.mask), header", "all(c, l->w.mask), header"),
    ("a block runs only for all lanes", "linearize.c", 'any(c, l->w.mask), "")', 'all(c, l->w.mask), "")'),
    ("idle lanes join in an atomic", "atomic.c", "values = sl_build_blend(w, values, sl_red", "(values, sl_red"),
    ("idle lanes store to global memory", "access.c", "sl_build_all(w->c, mask)", "sl_build_any(w->c, mask)"),
    ("idle lanes store to private memory", "access.c", KEEP_IDLE, "if (0) piece", "avx2"),
    ("idle lanes store fields", "store_groups.c", "sl_build_all(c, w->mask)", "sl_build_any(c, w->mask)"),
    ("later barriers are dropped", "crossing.c", "barrier(inst))", "barrier(inst) && regions->all.count < 3)"),
    ("a load is repeated after a barrier", "crossing.c", "return reads_launch_constants(s, inst);", "return true;"),
    ("a gang's value is kept for the group", "crossing.c", " || sl_map_get(&s->differing, value))", ")"),
    ("a value from a join is kept for the group", "crossing.c", "(LLVMIsAPHINode(inst) && node->joins)", "false"),
    ("gangs save to the same place", "regions.c", "sl_const_i64(c, s->gang_bytes)", "sl_const_i64(c, 0)"),
    ("a saved mask is lost", "regions.c", "LLVMBuildSExt(", "LLVMBuildZExt(", "avx2"),
    ("a gang sees the next round's value", "regions.c", "= kept_once;", f"= kept_once ? {RELOAD} : NULL;"),
)]  # fmt: skip


def run_changed(command: str, build: Path, output: Path, *changes: tuple[str, str]) -> None:
    words = [dict(changes).get(word, word) for word in shlex.split(command)]
    words[words.index("-o") + 1] = str(output)
    subprocess.run([word for word in words if word != "-Werror"] + ["-w"], cwd=build, check=True)


def plant(fault: Fault, build: Path, prefix: Path) -> bool:
    """False if the source has changed under the fault."""
    entries = json.loads((build / "compile_commands.json").read_text())
    (entry,) = (entry for entry in entries if entry["file"].endswith(f"src/compiler/cpu/{fault.file}"))
    source = Path(entry["file"]).read_text()
    if source.count(fault.right) != 1:
        return False
    (prefix / "fault.c").write_text(source.replace(fault.right, fault.wrong))
    run_changed(entry["command"], build, prefix / "fault.o", (entry["file"], str(prefix / "fault.c")))
    commands = subprocess.check_output(["ninja", "-t", "commands", "-s", COMPILER], cwd=build, text=True)
    (link,) = (command for command in commands.split("&&") if " -o " in command)
    # The linker then has no need for the library's own object.
    run_changed(link.replace(" -o ", f" {shlex.quote(str(prefix / 'fault.o'))} -o "), build, prefix / COMPILER)
    return True


def first_failure(prefix: Path, batches: list[Path], vectors: str, timeout: float) -> tuple[Path, str] | None:
    """In the one-lane mode a gang is one work-item, so gangs differ far more often."""
    loader = str(prefix / "lib/libze_loader.so.1")
    workers = {isa: Worker(loader, timeout, cpu_seconds=1) for isa in (vectors, "scalar")}
    try:
        for path, (isa, worker) in itertools.product(batches, workers.items()):
            os.environ["SEALEVEL_CPU_ISA"] = isa
            (device,) = worker.choose("", cpu_only=True)
            for outcome, text in outcomes(worker, device, path):
                if outcome == FAILED:
                    return path, text
        return None
    finally:
        for worker in workers.values():
            worker.stop()


def outcomes_of_faults(build: Path, batches: list[Path], name: str, timeout: float) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch)
        os.environ["SEALEVEL_CACHE_DIR"] = str(prefix / "cache")
        shutil.copytree(build / "lib", prefix / "lib", symlinks=True)
        (prefix / COMPILER).parent.mkdir(parents=True)
        for fault in (fault for fault in FAULTS if name in fault.name):
            if not plant(fault, build, prefix):
                yield FAILED, f"{fault.name}: {fault.file} does not hold `{fault.right}` exactly once"
            elif not (failure := first_failure(prefix, batches, fault.isa, timeout)):
                yield FAILED, f"{fault.name}: no kernel notices"
            elif first_failure(build, [failure[0]], fault.isa, timeout):
                yield FAILED, f"{fault.name}: {failure[0]} fails without the fault too"
            else:
                yield PASSED, f"{fault.name}: caught by {failure[1]}"
