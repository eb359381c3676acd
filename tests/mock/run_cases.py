"""usage: run_cases.py [LAUNCHER] PROGRAM

Runs each case of a program that uses fixture.h in a process and a folder of its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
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


def run_cases(command: Sequence[str], environment: Mapping[str, str]) -> Counter[str]:
    """How many passed, failed and were skipped."""
    clean = {name: value for name, value in environment.items() if not name.startswith(SETTINGS)}
    listing = run(command, clean)
    names = listing.stdout.split()
    if listing.returncode or not names:
        print(f"FAILED: {command} lists no cases\n{listing.stderr}")
        return Counter(failed=1)
    counts: Counter[str] = Counter()
    for name in names:
        done = run([*command, name], clean)
        if done.returncode == 0 and done.stdout.startswith("skipped: "):
            print(done.stdout.replace(":", f": {name}:", 1), end="")
            counts["skipped"] += 1
        elif why := fault(done):
            print(f"FAILED {name}: {why}\n{done.stdout}{done.stderr}")
            counts["failed"] += 1
        else:
            counts["passed"] += 1
    return counts


def conclude(counts: Counter[str]) -> int:
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(conclude(run_cases(sys.argv[1:], os.environ)))
