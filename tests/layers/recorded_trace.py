"""`sealevel trace` on the examples, read back with a decoder of protobuf's wire format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, SEALEVEL, ProgramTest, main

PACKET_TIMESTAMP, PACKET_EVENT, PACKET_TRACK = 8, 11, 60
EVENT_TYPE, EVENT_TRACK, EVENT_NAME = 9, 11, 23
TRACK_UUID, TRACK_THREAD = 1, 4
SLICE_BEGIN = 1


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
    assert not begun
    return slices


class Trace(ProgramTest):
    def record(self, *arguments: object) -> tuple[list[Slice], str]:
        done = self.execute(SEALEVEL, "trace", "--device", "cpu", "-o", "out", *arguments, SEALEVEL_VALIDATE=1)
        self.assertNotIn("warning", done.stderr)
        return read_slices(self.folder / "out"), done.stderr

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
        self.assertEqual((self.folder / "out").read_text(), "an earlier trace")
        self.assertIn("cannot write", self.execute(SEALEVEL, "trace", "-o", "no/folder", "true", status=1).stderr)


if __name__ == "__main__":
    main()
