"""What the tests that run whole programs share."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SEALEVEL_BUILD", ROOT / "build"))
PEERS = Path(os.environ.get("SEALEVEL_PEERS", ROOT / ".tools/peers"))
SEALEVEL = BUILD / "bin/sealevel"
CPU_DRIVER = BUILD / "lib/libze_sealevel_cpu.so.1"
IS_SANITIZED = bool(os.environ.get("SEALEVEL_TEST_SANITIZER"))


def line_of(source: Path, words: str) -> int:
    """The number of the one line that holds them."""
    (number,) = (index + 1 for index, line in enumerate(source.read_text().splitlines()) if words in line)
    return number


def gdb(commands: list[str], *program: object) -> list[object]:
    """A command line on which gdb reads no file of the user's and asks no server."""
    if not shutil.which("gdb"):
        raise unittest.SkipTest("gdb is not installed")
    options = ["-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set breakpoint pending on"]
    return ["gdb", *options, *(word for command in commands for word in ("-ex", command)), "--args", *program]


class ProgramTest(unittest.TestCase):
    """Each case has an empty folder, an empty cache, and none of the user's settings."""

    def setUp(self) -> None:
        holder = tempfile.TemporaryDirectory(prefix="sealevel-test-")
        self.addCleanup(holder.cleanup)
        self.folder = Path(holder.name).resolve()
        settings = ("SEALEVEL_", "ZE_", "ZEL_", "SYCL_", "ONEAPI_", "UR_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
        self.environment["SEALEVEL_CACHE_DIR"] = str(self.folder / "cache")
        # `./dev widths` runs the tests at each vector width.
        if isa := os.environ.get("SEALEVEL_TEST_ISA"):
            self.environment["SEALEVEL_CPU_ISA"] = isa
        # Some programs leak or crash on purpose, and the leak check cannot run under gdb. The C tests have both checks.
        self.environment["ASAN_OPTIONS"] = "detect_leaks=0:handle_segv=0"
        self.environment["TSAN_OPTIONS"] = os.environ.get("TSAN_OPTIONS", "") + " handle_segv=0"

    def execute(self, *command: object, status: int = 0, **settings: object) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [str(word) for word in command],
            env={**self.environment, **{name: str(value) for name, value in settings.items()}},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def skip_if_sanitized(self, reason: str = "a program built without the sanitizer cannot load this build") -> None:
        if IS_SANITIZED:
            self.skipTest(reason)

    def peer(self, name: str) -> Path:
        self.skip_if_sanitized()
        if not (PEERS / name / "complete").exists():
            self.skipTest(f"./dev peers {name} installs what it needs")
        return PEERS / name


def main() -> None:
    result = unittest.main(exit=False).result
    for case, reason in result.skipped:
        print(f"skipped: {case.id().rpartition('.')[2]}: {reason}")
    failed, skipped = len(result.failures) + len(result.errors), len(result.skipped)
    print(f"{max(result.testsRun - failed - skipped, 0)} passed, {failed} failed, {skipped} skipped")
    sys.exit(1 if failed else 0)
