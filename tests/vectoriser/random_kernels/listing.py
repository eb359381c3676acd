"""Compiles kernels to PTX, which needs no GPU, and looks for what would only go wrong by chance on one."""

from __future__ import annotations

import subprocess
from pathlib import Path

from .compare import FAILED, PASSED
from .kernel import Kernel


def outcome(compiler: Path, folder: Path, kernel: Kernel) -> tuple[str, str]:
    """And a text about it."""
    source = folder / f"{kernel.seed}.cl"
    options = ["--target", "ptx", "--group-size", ",".join(map(str, kernel.group)), "--options", kernel.build_flags]
    command = [str(compiler), *options, "--kernel", f"run{kernel.seed}", str(source.with_suffix(".spv"))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        return FAILED, f"{source} as PTX: status {done.returncode}: {done.stderr.strip()}"
    # The module's own constants may be read so, since no kernel writes them.
    reads_early = "ld.global.nc" in done.stdout and ".global .align" not in done.stdout
    if reads_early and "griddepcontrol.wait" in done.stdout:
        return FAILED, f"{source} as PTX: a read-only load may pass the wait for the kernel before"
    return PASSED, f"{source} as PTX"
