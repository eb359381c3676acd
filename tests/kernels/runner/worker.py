"""The drivers in a process of their own, so that a crash or a hang costs one result."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import resource
import signal
import sys
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from .level_zero import Device, DeviceInfo, Launch
from .loader import ApiError, Loader

PR_SET_PDEATHSIG = 1


class Failure(Exception):
    """An error code, a crash or a hang."""


def serve(pipe: Connection, loader_path: str, cpu_seconds: float, settings: dict[str, str]) -> None:
    os.environ.update(settings)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # a hung kernel ends with the runner
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        loader = Loader(loader_path)
        devices = [Device(loader, index) for index in range(len(loader.devices))]
        pipe.send([device.describe() for device in devices])
        while True:
            index, *work = pipe.recv()
            signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
            pipe.send(devices[index].run(*work))
    except (ApiError, OSError) as error:
        pipe.send(Failure(str(error)))


class Worker:
    """Starts on first use, and again after it is stopped."""

    def __init__(self, loader_path: str, timeout: float, cpu_seconds: float = 0, **settings: str) -> None:
        """`cpu_seconds` ends an endless kernel early: it leaves out the compiler, and the load of the machine.
        The settings are variables of the environment."""
        self.loader_path, self.timeout, self.cpu_seconds = loader_path, timeout, cpu_seconds
        self.settings = settings
        self.running: tuple[BaseProcess, Connection] | None = None
        self.found: list[DeviceInfo] = []

    def start(self) -> Connection:
        if not self.running:
            sys.stdout.flush()
            context = multiprocessing.get_context("fork")
            ours, theirs = context.Pipe()
            arguments = theirs, self.loader_path, self.cpu_seconds, self.settings
            process = context.Process(target=serve, args=arguments, daemon=True)
            process.start()
            theirs.close()
            self.running = process, ours
            self.found = self.receive()
        return self.running[1]

    def stop(self) -> None:
        if self.running:
            process, pipe = self.running
            process.kill()
            process.join()
            pipe.close()
            self.running = None

    def devices(self) -> list[DeviceInfo]:
        self.start()
        return self.found

    def choose(self, name: str, cpu_only: bool) -> list[int]:
        """The devices that have this in their name."""
        try:
            devices = self.devices()
        except Failure as failure:
            sys.exit(f"cannot open the devices: {failure}")
        named = [index for index, device in enumerate(devices) if name.lower() in device.name.lower()]
        return [index for index in named if devices[index].is_cpu or not cpu_only]

    def run(self, device: int, module: bytes, launches: list[Launch], build_flags: str = "") -> list[dict[int, bytes]]:
        self.start().send((device, module, launches, build_flags))
        results: list[dict[int, bytes]] = self.receive()
        return results

    def receive(self) -> Any:
        assert self.running
        process, pipe = self.running
        try:
            answer = pipe.recv() if pipe.poll(self.timeout) else Failure(f"no answer in {self.timeout:g} s")
        except (EOFError, ConnectionError):
            process.join()
            status = process.exitcode or 0
            answer = Failure(f"crash: {signal.Signals(-status).name if status < 0 else f'exit({status})'}")
        if isinstance(answer, Failure):
            self.stop()
            raise answer
        return answer
