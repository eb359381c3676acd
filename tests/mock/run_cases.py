"""usage: run_cases.py [LAUNCHER] PROGRAM

Runs each case of a program that uses fixture.h in a process and a folder of its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence

SETTINGS = ("SEALEVEL_", "ZE_", "ZEL_")


def run(command: Sequence[str], environment: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory(prefix="sealevel-test-") as folder:
        return subprocess.run(
            command, env=environment, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300
        )


def fault(done: subprocess.CompletedProcess[str]) -> str | None:
    lines = done.stdout.splitlines()
    if done.returncode or "finished" not in lines:
        return f"it did not finish (status {done.returncode})"
    patterns = [line.removeprefix("expect: ") for line in lines if line.startswith("expect: ")]
    # A message goes on in indented lines.
    messages = re.findall(r"^\S.*(?:\n .*)*", done.stderr, re.MULTILINE)
    if len(messages) != len(patterns):
        return f"it expects {len(patterns)} messages, and {len(messages)} came"
    misses = [pattern for index, pattern in enumerate(patterns) if not re.search(pattern, messages[index], re.DOTALL)]
    return f"a message does not match {misses[0]}" if misses else None


def run_cases(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, int]:
    """The numbers that passed and failed."""
    clean = {name: value for name, value in environment.items() if not name.startswith(SETTINGS)}
    listing = run(command, clean)
    names = listing.stdout.split()
    if listing.returncode or not names:
        print(f"FAILED: {command} lists no cases\n{listing.stderr}")
        return 0, 1
    failed = 0
    for name in names:
        done = run([*command, name], clean)
        if why := fault(done):
            print(f"FAILED {name}: {why}\n{done.stdout}{done.stderr}")
            failed += 1
    return len(names) - failed, failed


def conclude(passed: int, failed: int) -> int:
    print(f"{passed} passed, {failed} failed, 0 skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(conclude(*run_cases(sys.argv[1:], os.environ)))
