"""`sealevel trace` on the examples, read back with a decoder of protobuf's wire format."""

from __future__ import annotations

import json
import shutil
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, CPU_DRIVER, SEALEVEL, ProgramTest, main

PACKET_TIMESTAMP, PACKET_EVENT, PACKET_TRACK = 8, 11, 60
EVENT_TYPE, EVENT_TRACK, EVENT_NAME = 9, 11, 23
TRACK_UUID, TRACK_THREAD = 1, 4
SLICE_BEGIN = 1
UNFINISHED = -1
TRACED = BUILD / "tests/layers/traced"
MODULE = BUILD / "tests/bin/device/basic.spv"


def varint(stream: Iterator[int]) -> int | None:
    value = 0
    for index, byte in enumerate(stream):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value
    return None


class Message:
    def __init__(self, data: bytes) -> None:
        self.numbers: dict[int, int] = {}
        self.strings: dict[int, list[bytes]] = {}
        stream = iter(data)
        while (key := varint(stream)) is not None:
            value = varint(stream)
            assert value is not None and key & 7 in (0, 2)
            if key & 7:
                self.strings.setdefault(key >> 3, []).append(bytes([next(stream) for _ in range(value)]))
            else:
                self.numbers[key >> 3] = value

    def parts(self, field: int) -> list[Message]:
        return [Message(data) for data in self.strings.get(field, [])]


@dataclass
class Slice:
    name: str
    begin: int
    end: int
    is_call: bool


def read_slices(path: Path) -> list[Slice]:
    is_thread: dict[int, bool] = {}
    begun: dict[int, tuple[str, int]] = {}
    slices = []
    packets = Message(path.read_bytes()).parts(1)
    for track in (track for packet in packets for track in packet.parts(PACKET_TRACK)):
        is_thread[track.numbers[TRACK_UUID]] = TRACK_THREAD in track.strings
    for packet in packets:
        for event in packet.parts(PACKET_EVENT):
            uuid, time = event.numbers[EVENT_TRACK], packet.numbers[PACKET_TIMESTAMP]
            if event.numbers[EVENT_TYPE] == SLICE_BEGIN:
                begun[uuid] = event.strings[EVENT_NAME][0].decode(), time
            else:
                slices.append(Slice(*begun.pop(uuid), time, is_thread[uuid]))
    return slices + [Slice(*start, UNFINISHED, is_thread[uuid]) for uuid, start in begun.items()]


class Trace(ProgramTest):
    def record(self, *arguments: object) -> tuple[list[Slice], str]:
        done = self.execute(SEALEVEL, "trace", "--device", "cpu", "-o", "out", *arguments, SEALEVEL_VALIDATE=1)
        self.assertNotIn("warning", done.stderr)
        slices = read_slices(self.folder / "out")
        self.assertNotIn(UNFINISHED, [item.end for item in slices])
        return slices, done.stderr

    def trace(self, *program: object, status: int = 0, **settings: object) -> tuple[list[str], str]:
        """Gives the names of the slices, and standard error. The temporary folder must be left empty."""
        (self.folder / "tmp").mkdir(exist_ok=True)
        settings = {"ZE_ENABLE_ALT_DRIVERS": CPU_DRIVER, "TMPDIR": self.folder / "tmp", **settings}
        done = self.execute(SEALEVEL, "trace", "-o", "out", "--", *program, status=status, **settings)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        return [item.name for item in read_slices(self.folder / "out")], done.stderr

    def test_program_that_is_killed_leaves_its_calls_and_the_one_that_it_died_in(self) -> None:
        names, errors = self.trace(TRACED, MODULE, "churn", "die-in-a-call", status=-signal.SIGKILL)
        self.assertEqual((names.count("zeInit"), names.count("churn")), (1, 3))
        unfinished = [item.name for item in read_slices(self.folder / "out") if item.end == UNFINISHED]
        self.assertEqual(unfinished, ["zeCommandListAppendHostFunction"])
        self.assertIn("holds the program's calls", errors)

    def test_calls_before_an_exec_are_kept(self) -> None:
        names, _ = self.trace(TRACED, MODULE, "churn", "exec")
        self.assertEqual(names.count("zeCommandListHostSynchronize"), 1)

    def test_forked_child_adds_only_its_own_calls(self) -> None:
        names, _ = self.trace(TRACED, MODULE, "churn", "fork")
        self.assertEqual([names.count(name) for name in ("zeInit", "churn", "zeContextGetStatus")], [1, 3, 2])

    def test_forks_beside_a_busy_thread_never_hang(self) -> None:
        self.execute(TRACED, MODULE, "churn", "fork-often", SEALEVEL_TRACE="/dev/null", SEALEVEL_CHECK_KERNELS=1)

    def test_context_that_refuses_to_go_keeps_the_memory_for_its_stamps(self) -> None:
        _, errors = self.trace(
            TRACED, MODULE, "churn", "destroy-too-early", SEALEVEL_VALIDATE=1, SEALEVEL_CHECK_KERNELS=1
        )
        self.assertNotIn("use after free", errors)

    def test_odd_kernel_name_stays_text(self) -> None:
        name = 'é"\x1b\udcff'
        odd = MODULE.read_bytes().replace(b"churn", name.encode(errors="surrogateescape"))
        (self.folder / "odd.spv").write_bytes(odd)
        names, summary = self.trace(TRACED, "odd.spv", name, "return")
        self.assertEqual(names.count('é"??'), 3)
        self.assertIn('  é"??\n', summary)
        self.assertNotIn("\x1b", summary)

    def test_program_keeps_a_driver_of_another_make(self) -> None:
        mock = shutil.copy(next(BUILD.rglob("libmock_driver.so.1")), self.folder / "libother.so.1")
        done = self.execute(SEALEVEL, "trace", "-o", "out", SEALEVEL, "info", "--json", ZE_ENABLE_ALT_DRIVERS=mock)
        self.assertEqual([driver["file"] for driver in json.loads(done.stdout)["drivers"]], [str(mock)])
        self.assertIn("zeDeviceGetProperties", [item.name for item in read_slices(self.folder / "out")])

    def test_signals_and_exit_status_are_passed_on(self) -> None:
        self.trace("sh", "-c", "exit 7", status=7)
        self.trace("./absent", status=127)
        self.trace("sh", "-c", "kill -TERM $PPID; exec sleep 60", status=-signal.SIGTERM)
        self.assertIn("made no call", self.trace("true")[1])

    def test_trace_that_does_not_fit_is_a_failure(self) -> None:
        done = self.execute(SEALEVEL, "trace", "-o", "/dev/full", SEALEVEL, "info", status=1)
        self.assertIn("No space left", done.stderr)

    def test_each_kernel_lies_between_its_submission_and_the_end_of_its_wait(self) -> None:
        slices, summary = self.record("--", BUILD / "examples/saxpy")
        kernels, submissions, waits = (
            [item for item in slices if item.name == name]
            for name in ("saxpy", "zeCommandQueueExecuteCommandLists", "zeCommandQueueSynchronize")
        )
        self.assertEqual(len(kernels), len(submissions))
        clock_error = 100_000
        for index, kernel in enumerate(kernels):
            self.assertFalse(kernel.is_call)
            self.assertLess(submissions[index].begin - clock_error, kernel.begin)
            self.assertLess(kernel.begin, kernel.end)
            self.assertLess(kernel.end, waits[index].end + clock_error)
        self.assertRegex(summary, rf" {len(kernels)} +[\d.]+  saxpy\n")

    def test_processes_share_one_file_which_starts_empty(self) -> None:
        (self.folder / "out").write_text("an earlier trace")
        slices, _ = self.record("--calls-only", "--", "sh", "-c", f'cd / && "{SEALEVEL}" info && "{SEALEVEL}" info')
        self.assertEqual([item.name for item in slices].count("zeInit"), 2)

    def test_calls_only_leaves_the_device_alone(self) -> None:
        slices, _ = self.record("--calls-only", "--", BUILD / "examples/saxpy")
        self.assertEqual({item.is_call for item in slices}, {True})

    def test_device_suite_passes_while_it_is_recorded(self) -> None:
        self.execute(SEALEVEL, "trace", "-o", "out", "--", BUILD / "tests/bin/test_device", "cpu", "*copies*")
        self.assertIn("MemoryCopy", {item.name for item in read_slices(self.folder / "out") if not item.is_call})

    def test_wrong_command_line_keeps_an_earlier_trace(self) -> None:
        (self.folder / "out").write_text("an earlier trace")
        self.execute(SEALEVEL, "trace", "-o", "out", "--", status=2)
        self.execute(SEALEVEL, "trace", "-o", "out", "--device", "tpu", "true", status=2)
        self.execute(SEALEVEL, "trace", "-o", "out", "no-such-program", status=127)
        self.execute(SEALEVEL, "trace", "-o", "out", self.folder, status=126)
        self.assertEqual((self.folder / "out").read_text(), "an earlier trace")
        self.assertIn("cannot write", self.execute(SEALEVEL, "trace", "-o", "no/folder", "true", status=1).stderr)


if __name__ == "__main__":
    main()
