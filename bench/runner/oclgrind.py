"""Compares the checking mode with Oclgrind on tiny jobs, by processor time on one thread. A finding fails the run."""

import argparse
import ctypes
import random
import re
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from .contender import Contender, Failure, Worker
from .programs import BENCH, Job, Programs
from .races import Samples, turns
from .report import Report, Row

CHECKS = "sealevel=ze SEALEVEL_CHECK_KERNELS=1 SEALEVEL_VALIDATE=1 SEALEVEL_VALIDATE_LEAKS=0 SEALEVEL_CPU_THREADS=1"
OCLGRIND = "oclgrind OCLGRIND_BUILD_OPTIONS='-cl-std=CL2.0 -DFUNCTION=static' OCLGRIND_NUM_THREADS=1"


class FromSource(Contender):
    def module(self, source: Path) -> Path:
        return source


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="runner.oclgrind", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="has the target `bench` built")
    parser.add_argument("--kernels", type=Path, default=BENCH / "kernels", metavar="DIR", help="a folder of .cl files")
    parser.add_argument("--only", default="", metavar="REGEX", help="names of kernels")
    parser.add_argument("--rounds", type=int, default=3, help="turns of each contender (%(default)s)")
    parser.add_argument("--races", action="store_true", help="Oclgrind looks for races too, as Sealevel always does")
    return parser.parse_args()


def time_checked_run(worker: Worker) -> float:
    """With the copies around the launches, and the comparison of the results."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(worker.process.pid, ctypes.byref(clock))
    start = time.clock_gettime(clock.value)
    worker.ask("check")
    return time.clock_gettime(clock.value) - start


def measure(contenders: list[Contender], job: Job, rounds: int) -> Samples:
    samples: Samples = {contender.label: [] for contender in contenders}
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(contender))) for contender in contenders]
        for worker in workers:
            worker.load(job)
        for worker in turns(workers, rounds):
            samples[worker.contender.label].append(time_checked_run(worker))
    return samples


def compare(options: argparse.Namespace, scratch: Path) -> None:
    build, findings = options.build.resolve(), scratch / "findings"
    programs = Programs(build / "bench/modules", scratch, random.getrandbits(32))
    ours = Contender(f"{CHECKS} BENCH_DEVICE=CPU SEALEVEL_VALIDATION_REPORT='{findings}'", build, programs)
    theirs = FromSource(f"{OCLGRIND} OCLGRIND_DATA_RACES={options.races:d}", build, programs)
    report = Report([ours.label, theirs.label])
    for source in sorted(options.kernels.glob("*.cl")):
        if not re.search(options.only, source.stem):
            continue
        try:
            samples = measure([ours, theirs], programs.job(source, "tiny"), options.rounds)
            report.add(Row("kernels", source.stem, samples))
        except Failure as failure:
            if not str(failure).startswith(theirs.label):
                raise
            report.show(source.stem, [f"left out: {failure}"])
    report.summarise()
    if findings.exists():
        raise Failure(findings.read_text())


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="sealevel-bench-") as scratch:
        try:
            compare(options, Path(scratch))
        except Failure as failure:
            sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
