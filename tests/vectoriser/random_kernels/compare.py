"""Runs batches on the devices, and compares the results with the host's."""

from collections.abc import Iterator
from pathlib import Path

from runner.worker import Failure, Worker

from . import batch
from .batch import Kernel

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"


def fault(worker: Worker, device: int, module: bytes, kernel: Kernel) -> str:
    """What is wrong with the kernel, or an empty text."""
    try:
        (buffers,) = worker.run(device, module, [kernel.launch()])
    except Failure as failure:
        return str(failure)
    found = zip(batch.OUTPUTS, batch.digests(buffers), kernel.expected)
    return ", ".join(f"`{name}` differs from the host's" for name, actual, expected in found if actual != expected)


def outcomes(worker: Worker, device: int, path: Path) -> Iterator[tuple[str, str]]:
    """The outcome of each kernel, and a text about it."""
    info = worker.devices()[device]
    for kernel in batch.read(path):
        source = path.with_name(f"{kernel.seed}.cl")
        if kernel.sub_group and kernel.sub_group not in info.sub_group_sizes:
            yield SKIPPED, f"{source}: {info.name} has no sub-groups of {kernel.sub_group}"
        else:
            text = fault(worker, device, source.with_suffix(".spv").read_bytes(), kernel)
            yield FAILED if text else PASSED, f"{source} on {info.name}: {text}"
