"""Runs batches on the devices, and compares the results with the host's."""

from collections.abc import Iterator
from pathlib import Path

from runner.worker import Failure, Worker

from . import batch
from .batch import Kernel

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"


def faults(worker: Worker, device: int, module: bytes, kernels: list[Kernel]) -> Iterator[str]:
    """What is wrong with each kernel, or an empty text."""
    try:
        results = worker.run(device, module, [kernel.launch() for kernel in kernels])
    except Failure as failure:
        if len(kernels) == 1:
            yield str(failure)
        else:
            for kernel in kernels:
                yield from faults(worker, device, module, [kernel])
        return
    for kernel, buffers in zip(kernels, results):
        found = zip(batch.OUTPUTS, batch.digests(buffers), kernel.expected)
        yield ", ".join(f"`{name}` differs from the host's" for name, actual, expected in found if actual != expected)


def outcomes(worker: Worker, device: int, path: Path) -> Iterator[tuple[str, str]]:
    """The outcome of each kernel, and a text about it."""
    module, kernels = batch.read(path)
    info = worker.devices()[device]
    if lacking := {kernel.sub_group for kernel in kernels} - info.sub_group_sizes - {0}:
        for kernel in kernels:
            yield SKIPPED, f"seed {kernel.seed}: {info.name} has no sub-groups of {min(lacking)}, as its module needs"
        return
    for kernel, fault in zip(kernels, faults(worker, device, module, kernels)):
        yield FAILED if fault else PASSED, f"seed {kernel.seed} of {path.with_suffix('.cl')} on {info.name}: {fault}"
