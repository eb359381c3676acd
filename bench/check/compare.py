"""Times the checking mode beside Oclgrind on the benchmark's kernels, at their tiny size. A finding fails the run."""

import argparse
import random
import re
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from runner.contender import Contender, Failure, Worker
from runner.programs import BENCH, TICK, Programs
from runner.races import Races
from runner.report import Report, Row

CHECKS = "sealevel=ze SEALEVEL_CHECK_KERNELS=1 SEALEVEL_VALIDATE=1 SEALEVEL_VALIDATE_LEAKS=0 BENCH_DEVICE=CPU"
OCLGRIND = "oclgrind OCLGRIND_BUILD_OPTIONS='-cl-std=CL2.0 -DFUNCTION=static'"


class FromSource(Contender):
    def module(self, source: Path) -> Path:
        return source


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="has the target `bench` built")
    parser.add_argument("--kernels", type=Path, default=BENCH / "kernels", metavar="DIR", help="a folder of .cl files")
    parser.add_argument("--only", default="", metavar="REGEX", help="names of kernels")
    parser.add_argument("--rounds", type=int, default=2, help="turns of each contender (%(default)s)")
    parser.add_argument("--races", action="store_true", help="Oclgrind looks for races too, as Sealevel always does")
    return parser.parse_args()


def compare(options: argparse.Namespace, scratch: Path) -> None:
    build, findings = options.build.resolve(), scratch / "findings"
    programs = Programs(build / "bench/modules", scratch, random.getrandbits(32))
    ours = Contender(f"{CHECKS} SEALEVEL_VALIDATION_REPORT='{findings}'", build, programs)
    theirs = FromSource(f"{OCLGRIND} OCLGRIND_DATA_RACES={options.races:d}", build, programs)
    races = Races([ours, theirs], programs.job(TICK, "tiny"), options.rounds, 0.05)
    report = Report([ours.label, theirs.label])
    for source in sorted(options.kernels.glob("*.cl")):
        if not re.search(options.only, source.stem):
            continue
        job = programs.job(source, "tiny")
        with closing(Worker(ours)) as worker:
            worker.load(job)
        try:
            report.add(Row("kernels", source.stem, races.repeated(job, "job")))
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
