"""Measures our loader and validation layer beside upstream's, on a mock driver, and prints a Markdown table."""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

Figures = dict[str, list[float]]


def run_worker(worker: Path, libraries: Path, *arguments: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SEALEVEL_", "ZE"))}
    environment["LD_LIBRARY_PATH"] = str(libraries)
    with tempfile.TemporaryDirectory(prefix="sealevel-bench-") as folder:
        done = subprocess.run([worker, *arguments], env=environment, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{worker} {' '.join(arguments)} failed on {libraries}:\n{done.stdout}{done.stderr}")
    return done.stdout


def collect(figures: Figures, output: str) -> None:
    for line in output.splitlines():
        if line.startswith("figure "):
            _, value, name = line.split(maxsplit=2)
            figures.setdefault(name, []).append(float(value))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the target bench_loader")
    parser.add_argument("upstream", type=Path, help="the folder of upstream's libze_loader.so.1 and its layers")
    parser.add_argument("--runs", type=int, default=11, help="pairs of processes for each set-up")
    options = parser.parse_args()
    worker = options.build.resolve() / "bench/loader/worker"
    folders = [options.build.resolve() / "lib", options.upstream.resolve()]
    if not (folders[1] / "libze_loader.so.1").exists():
        parser.error(f"{folders[1]} has no libze_loader.so.1")

    print("| set-up | call | Sealevel, ns | upstream, ns | upstream / Sealevel |\n|---|---|--:|--:|--:|")
    for setup in run_worker(worker, folders[0]).split():
        ours: Figures = {}
        theirs: Figures = {}
        for _ in range(options.runs):
            collect(ours, run_worker(worker, folders[0], setup))
            collect(theirs, run_worker(worker, folders[1], setup))
        for name, times in ours.items():
            # A machine's speed changes by the second, so only neighbouring runs compare.
            ratio = median(theirs[name][run] / time for run, time in enumerate(times))
            cells = [
                setup.replace("_", " "),
                name,
                f"{median(times):.1f}",
                f"{median(theirs[name]):.1f}",
                f"{ratio:.2f}",
            ]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
