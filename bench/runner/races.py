"""The measurements. In each, the contenders take turns, and every result is checked."""

from __future__ import annotations

import shutil
import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TypeVar

from .contender import Contender, Worker
from .programs import Job

T = TypeVar("T")
Samples = dict[str, list[float]]  # by label


def turns(items: Sequence[T], rounds: int) -> list[T]:
    """Each round starts with another contender."""
    return [items[(first + i) % len(items)] for first in range(rounds) for i in range(len(items))]


@dataclass
class Races:
    contenders: list[Contender]
    tick: Job
    rounds: int
    turn_seconds: float

    def no_samples(self) -> Samples:
        return {contender.label: [] for contender in self.contenders}

    def repeated(self, job: Job | None, measure: str) -> Samples:
        """A SYCL worker needs no job: it holds its kernels."""
        samples = self.no_samples()
        with ExitStack() as stack:
            workers = [stack.enter_context(closing(Worker(contender))) for contender in self.contenders]
            if job:
                for worker in workers:
                    worker.load(job)
            for worker in turns(workers, self.rounds):
                samples[worker.contender.label] += map(float, worker.ask("time", measure, self.turn_seconds).split())
            for worker in workers:
                worker.ask("check")
        return samples

    def first_result(self, want_memory: bool) -> Samples:
        """From process start to a checked result, in seconds or in peak resident bytes. A first round warms caches."""
        samples = self.no_samples()
        for contender in turns(self.contenders, self.rounds + 1):
            start = time.perf_counter()
            with closing(Worker(contender)) as worker:
                worker.load(self.tick)
                seconds = time.perf_counter() - start
                samples[contender.label].append(float(worker.ask("memory")) if want_memory else seconds)
        return {label: values[1:] for label, values in samples.items()}

    def builds(self, jobs: list[Job], cold: bool) -> Samples:
        """The mean over the kernels of build plus first run, in a new process that has already built one module."""
        runs: dict[str, list[list[float]]] = {contender.label: [] for contender in self.contenders}
        for contender in turns(self.contenders, (self.rounds + 1) // 2):
            if cold:
                shutil.rmtree(contender.home)
            with closing(Worker(contender)) as worker:
                worker.load(self.tick)
                runs[contender.label].append([worker.load(job) for job in jobs])
        # Sorting each kernel's times makes the first sample the mean of the best times.
        return {
            label: [statistics.mean(run) for run in zip(*map(sorted, zip(*times)))] for label, times in runs.items()
        }
