"""Writes batches of random kernels, runs them, and tests that they catch faults."""

import argparse
import itertools
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from runner.worker import Worker

from . import batch
from .compare import FAILED, PASSED, SKIPPED, outcomes
from .planted import outcomes_of_faults
from .program import Program


def write(options: argparse.Namespace) -> int:
    options.folder.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    for start in range(0, len(seeds), options.batch):
        chosen = seeds[start : start + options.batch]
        programs = {seed: Program(seed, options.statements, options.sub_groups) for seed in chosen}
        batch.write(options.folder / str(chosen[0]), programs)
    return 0


def find_batches(paths: list[Path]) -> list[Path]:
    folders = {path: sorted(path.glob("*.json"), key=lambda file: int(file.stem)) for path in paths if path.is_dir()}
    return [found for path in paths for found in folders.get(path, [path])]


def report(results: Iterable[tuple[str, str]], verbose: bool) -> int:
    counts: Counter[str] = Counter()
    for outcome, text in results:
        counts[outcome] += 1
        if outcome != PASSED or verbose:
            print(f"{outcome}: {text}", flush=True)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in (PASSED, FAILED, SKIPPED)))
    return 0 if counts[PASSED] and not counts[FAILED] else 1


def run(options: argparse.Namespace) -> int:
    worker = Worker(options.loader, options.timeout)
    runs = itertools.product(find_batches(options.paths), worker.choose(options.device, options.cpu_only))
    status = report((found for path, device in runs for found in outcomes(worker, device, path)), verbose=False)
    worker.stop()
    return status


def plant(options: argparse.Namespace) -> int:
    batches = find_batches(options.paths)
    return report(outcomes_of_faults(options.build.resolve(), batches, options.fault, options.timeout), verbose=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="random_kernels", description=__doc__)
    commands = parser.add_subparsers(required=True)
    writer = commands.add_parser("write", help="needs clang-15, llvm-spirv-15 and a C compiler")
    writer.set_defaults(command=write)
    writer.add_argument("folder", type=Path)
    writer.add_argument("--first", type=int, default=0, metavar="SEED")
    writer.add_argument("--count", type=int, default=100)
    writer.add_argument("--batch", type=int, default=50, help="kernels in one list of launches")
    writer.add_argument("--statements", type=int, nargs=2, default=[6, 300], metavar=("FEWEST", "MOST"))
    writer.add_argument("--sub-groups", type=int, nargs="+", default=[8, 16, 32], metavar="SIZE")
    runner = commands.add_parser("run", help="needs only the drivers")
    runner.set_defaults(command=run)
    runner.add_argument("--loader", default="libze_loader.so.1", metavar="FILE")
    runner.add_argument("--device", default="", metavar="TEXT", help="only devices with this in their name")
    runner.add_argument("--cpu-only", action="store_true")
    planter = commands.add_parser("plant", help="plants faults in the vectoriser, which the kernels must catch")
    planter.set_defaults(command=plant)
    planter.add_argument("build", type=Path, help="made with Ninja")
    planter.add_argument("--fault", default="", metavar="TEXT", help="only faults with this in their name")
    for command in runner, planter:
        command.add_argument("paths", nargs="+", type=Path, help="batches (.json), or folders of them")
        command.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="for one kernel")
    options = parser.parse_args()
    status: int = options.command(options)
    return status


if __name__ == "__main__":
    sys.exit(main())
