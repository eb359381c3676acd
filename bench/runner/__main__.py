"""Times the same work on several contenders, in turns, and compares the first with the others."""

import argparse
import os
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from .contender import Contender, Failure, Worker
from .programs import BENCH, TICK, Programs
from .races import Races, Samples
from .report import UNITS, Report, Row

OVERHEADS = ["launch_wait", "launch_burst", "replay_100", "copy_256B", "alloc_free_1MiB"]
OVERHEADS += ["copy_256MiB", "upload_256MiB", "download_256MiB"]
PARTS = ["limits", *UNITS]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="runner", description=__doc__)
    parser.add_argument("contenders", nargs="+", metavar="'[LABEL=]ze|cl|cuda|sycl [VARIABLE=VALUE ...]'")
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="has the target `bench` built")
    parser.add_argument("--size", choices=["tiny", "small", "large"], default="small", help="small: CPUs, large: GPUs")
    parser.add_argument("--kernels", type=Path, default=BENCH / "kernels", metavar="DIR", help="a folder of .cl files")
    parser.add_argument("--only", default="", metavar="REGEX", help="names of kernels")
    parser.add_argument("--parts", default=",".join(PARTS), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="turns of each contender (%(default)s)")
    parser.add_argument("--turn", type=float, default=0.2, metavar="SECONDS", help="length of a turn (%(default)s)")
    parser.add_argument("--seed", type=int, default=random.getrandbits(32))
    parser.add_argument("--verify", action="store_true", help="check each kernel at the tiny size, time nothing")
    parser.add_argument("--compile-only", action="store_true", help="make the modules, for a machine without clang")
    parser.add_argument("--tsv", type=Path, metavar="FILE", help="write every figure here")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the kernels' ratios here, as SVG")
    options = parser.parse_args()
    options.parts = options.parts.split(",")
    options.sources = [path for path in sorted(options.kernels.glob("*.cl")) if re.search(options.only, path.stem)]
    if not set(options.parts) <= set(PARTS) or options.rounds < 1:
        parser.error("a part is unknown, or there is no round")
    if not options.sources and not re.match(r"(\w+=)?sycl", options.contenders[0]):
        parser.error("no kernel matches")
    return options


def verify(contenders: list[Contender], programs: Programs, sources: list[Path]) -> int:
    failed = 0
    for source in sources:
        job = programs.job(source, "tiny")
        for contender in contenders:
            try:
                with closing(Worker(contender)) as worker:
                    worker.load(job)
            except Failure as failure:
                print(f"failed: {source.stem}, seed {programs.seed}: {failure}", flush=True)
                failed += 1
    print(f"{len(sources) * len(contenders) - failed} passed, {failed} failed, 0 skipped")
    return failed


def list_rows(
    part: str, races: Races, programs: Programs, options: argparse.Namespace, limits: dict[str, float]
) -> Iterator[tuple[str, Callable[[], Samples], float]]:
    """The name, measurement and floor of each row."""
    if races.contenders[0].api == "sycl":
        with closing(Worker(races.contenders[0])) as worker:
            names = [name for name in worker.ask("list", part).split() if re.search(options.only, name)]
        yield from ((name, partial(races.repeated, None, name), 0) for name in names)
    elif part == "overheads":
        yield from ((name, partial(races.repeated, races.tick, name), 0) for name in OVERHEADS)
    elif part == "builds":
        jobs = [programs.job(source, "tiny") for source in options.sources]
        yield "build_cold", partial(races.builds, jobs, cold=True), 0
        yield "build_warm", partial(races.builds, jobs, cold=False), 0
        yield "first_result", partial(races.first_result, want_memory=False), 0
    elif part == "memory":
        yield "peak_resident", partial(races.first_result, want_memory=True), 0
    else:
        bandwidth = max((rate for name, rate in limits.items() if name.startswith("bytes")), default=0)
        for source in options.sources:
            job = programs.job(source, options.size)
            floor = max(job.traffic / bandwidth, job.flops / limits["flops_float"]) if limits else 0
            yield source.stem, partial(races.repeated, job, "job"), floor
            job.file.unlink()


def describe_run(contenders: list[Contender], options: argparse.Namespace) -> list[str]:
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    remarks = [f"# size {options.size}, seed {options.seed}, {cores} cores, load {load:.1f}"]
    for contender in contenders:
        with closing(Worker(contender)) as worker:
            remarks.append(f"# {contender.label}: {worker.device}")
    return remarks


def compare(contenders: list[Contender], programs: Programs, options: argparse.Namespace) -> int:
    remarks = describe_run(contenders, options)
    # The limits are the CPU's, so they say nothing about the size that is meant for GPUs.
    limits = programs.measure_limits(options.rounds) if "limits" in options.parts and options.size != "large" else {}
    remarks += [f"# limit: {name} {rate / 1e9:.1f} G/s" for name, rate in limits.items()]
    print(*remarks, sep="\n")

    races = Races(contenders, programs.job(TICK, "tiny"), options.rounds, options.turn)
    report = Report([contender.label for contender in contenders])
    failed = []
    for part in filter(options.parts.__contains__, UNITS):
        for name, measure, floor in list_rows(part, races, programs, options, limits):
            try:
                report.add(Row(part, name, measure(), floor))
            except Failure as failure:
                report.show(name, [f"FAILED {failure}"])
                failed.append(name)
    if options.tsv:
        report.write_figures(options.tsv, remarks)
    if failed:
        print("\nFAILED:", *failed)
        return len(failed)
    report.summarise()
    if options.chart:
        report.write_chart(options.chart)
    return 0


def run(options: argparse.Namespace, scratch: Path) -> int:
    """Gives the number of failures."""
    build = options.build.resolve()
    programs = Programs(build / "bench/modules", scratch, options.seed)
    contenders = [Contender(text, build, programs) for text in options.contenders]
    if len({contender.label for contender in contenders}) < len(contenders):
        raise Failure("two contenders have the same label")
    for contender in contenders:
        if not contender.worker.exists():
            raise Failure(f"{contender.worker} is not built")
        for source in [] if contender.api == "sycl" else [TICK, *options.sources]:
            contender.module(source)
    if options.compile_only:
        return 0
    return verify(contenders, programs, options.sources) if options.verify else compare(contenders, programs, options)


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="sealevel-bench-") as scratch:
        try:
            return min(run(options, Path(scratch)), 1)
        except Failure as failure:
            sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    sys.exit(main())
