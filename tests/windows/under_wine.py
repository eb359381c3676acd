"""Builds the loader, the layers and their tests for Windows with mingw-w64, and runs them in a new Wine prefix."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import BUILD, ROOT
from mock.run_cases import conclude, run_cases

WINDOWS_BUILD = BUILD / "windows"


def build() -> list[Path]:
    settings = [
        "-DCMAKE_BUILD_TYPE=Release",
        "-DSEALEVEL_WERROR=ON",
        "--toolchain",
        str(ROOT / "cmake/mingw-w64.cmake"),
    ]
    project = ["-S", str(ROOT / "tests/windows/project"), "-B", str(WINDOWS_BUILD)]
    subprocess.run(["cmake", "-G", "Ninja", "--log-level=WARNING", *project, *settings], check=True)
    subprocess.run(["cmake", "--build", str(WINDOWS_BUILD), "--", "--quiet"], check=True)
    return sorted((WINDOWS_BUILD / "sealevel/bin").glob("test_*.exe"))


def run_programs(programs: list[Path], prefix: str) -> Counter[str]:
    environment = {**os.environ, "WINEPREFIX": prefix, "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    environment.pop("DISPLAY", None)

    def quietly(*command: str) -> None:
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=600)

    # Started here, Wine's own processes outlast the cases and hold none of their pipes.
    quietly("wineserver", "--persistent")
    try:
        quietly("wine", "wineboot", "--init")
        # Without its preloader, Wine does not start if a randomly placed mapping lies where Windows has a fixed one.
        wine = ["setarch", "--addr-no-randomize", "wine"]
        return sum((run_cases([*wine, str(program)], environment) for program in programs), Counter())
    finally:
        quietly("wineserver", "--kill")
        quietly("wineserver", "--wait")


def main() -> int:
    missing = [tool for tool in ("x86_64-w64-mingw32-gcc", "wine", "wineserver") if not shutil.which(tool)]
    if missing:
        print(f"skipped: windows: needs {', '.join(missing)}\n0 passed, 0 failed, 1 skipped")
        return 0
    programs = build()
    with tempfile.TemporaryDirectory(prefix="sealevel-wine-") as prefix:
        return conclude(run_programs(programs, prefix) if programs else Counter(failed=1))


if __name__ == "__main__":
    sys.exit(main())
