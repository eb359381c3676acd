"""A contender, and the process that runs its work."""

from __future__ import annotations

import os
import select
import shlex
import signal
import subprocess
from pathlib import Path

from .programs import Job, Programs

ANSWER_SECONDS = 120
EXIT_SECONDS = 10


class Failure(Exception):
    """A wrong result, a crash or a hang."""


class Contender:
    """Written as [LABEL=]ze|cl|cuda|sycl, then settings of its own."""

    def __init__(self, text: str, build: Path, programs: Programs) -> None:
        name, *settings = shlex.split(text)
        self.label, self.api = name.split("=")[0], name.split("=")[-1]
        self.programs = programs
        self.worker = build / "bench" / f"{self.api}_worker"
        # Each has an empty home, for its disk cache.
        self.home = programs.scratch / f"{self.label}.home"
        caches = ["HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "SEALEVEL_CACHE_DIR"]
        self.environment = {**os.environ, **dict.fromkeys(caches, str(self.home))}
        self.environment.update(setting.partition("=")[::2] for setting in settings)

    def module(self, source: Path) -> Path:
        return self.programs.ptx(source) if self.api == "cuda" else self.programs.spirv(source)


class Worker:
    """It is stopped between questions, so that its idle threads cannot slow a rival."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        contender.home.mkdir(exist_ok=True)
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(contender.worker, env=contender.environment, text=True, stdin=pipe, stdout=pipe)
        self.device = self.answer("start")

    def answer(self, question: str) -> str:
        assert self.process.stdout
        ready = select.select([self.process.stdout], [], [], ANSWER_SECONDS)[0]
        line: str = self.process.stdout.readline() if ready else ""
        if not line.endswith("\n"):
            self.close()
            how = f"exit {self.process.returncode}" if ready else "timeout"
            raise Failure(f"{self.contender.label}: {question}: {how}")
        self.process.send_signal(signal.SIGSTOP)
        return line.strip()

    def ask(self, question: str, *words: object) -> str:
        self.process.send_signal(signal.SIGCONT)
        print(question, *words, sep="\t", file=self.process.stdin, flush=True)
        return self.answer(question)

    def load(self, job: Job) -> float:
        """Seconds for the build and a first run. The result is checked."""
        seconds = float(self.ask("load", job.file, self.contender.module(job.source)))
        self.ask("check")
        return seconds

    def close(self) -> None:
        """A clean exit lets a driver finish writing its cache."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            try:
                self.process.communicate(timeout=EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                self.process.kill()
        self.process.wait()
