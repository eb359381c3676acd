"""A file that cannot be written never costs the program, an earlier file or a finding."""

import os
import subprocess

from harness import BUILD, CPU_DRIVER, SEALEVEL, ProgramTest, main
from layers.recorded_trace import MODULE, TRACED, Message, read_slices

FAULTS = BUILD / "examples/faults"
BLOCK = 512  # of `ulimit -f`


def with_room_for(blocks: int, *command: object) -> list[object]:
    """To a file this is a full disk, and to a careless writer also a SIGXFSZ."""
    return ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", *command]


class Files(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["ZE_ENABLE_ALT_DRIVERS"] = str(CPU_DRIVER)

    def test_no_log_ends_the_program_when_there_is_no_room(self) -> None:
        self.skip_if_sanitized("ThreadSanitizer writes a file as it starts")
        done = self.execute(
            *with_room_for(0, SEALEVEL, "info"),
            SEALEVEL_TRACE="trace",
            SEALEVEL_TRACE_SPOOL=self.folder,
            ZE_ENABLE_VALIDATION_LAYER=1,
            ZEL_ENABLE_SYSTEM_RESOURCE_TRACKER_CHECKER=1,
            ZEL_SYSTEM_RESOURCE_TRACKER_CSV="resources",
            ZEL_ENABLE_LOADER_LOGGING=1,
            ZEL_LOADER_LOG_DIR=self.folder,
            ZEL_LOADER_LOGGING_LEVEL="trace",
        )
        self.assertRegex(done.stderr, "(?s)table of resources.*File too large.*all of the trace.*File too large")

    def test_a_trace_that_fills_the_disk_stays_readable(self) -> None:
        self.execute(SEALEVEL, "info", SEALEVEL_TRACE="trace")
        first = (self.folder / "trace").read_bytes()
        self.execute(*with_room_for(len(first) // BLOCK + 1, SEALEVEL, "info"), SEALEVEL_TRACE="trace")
        self.assertEqual((self.folder / "trace").read_bytes(), first)
        self.assertTrue(Message(first).parts(1))

    def test_a_pipe_that_nobody_reads_neither_ends_nor_holds_up_the_program(self) -> None:
        os.mkfifo(self.folder / "pipe")
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        settings = {**self.environment, "SEALEVEL_LOG": "info", "SEALEVEL_TRACE": str(self.folder / "pipe")}
        done = subprocess.run([SEALEVEL, "info"], env=settings, stdout=subprocess.PIPE, stderr=writer, timeout=60)
        self.assertEqual(done.returncode, 0)

    def test_a_finding_that_cannot_be_noted_still_fails_the_check(self) -> None:
        self.skip_if_sanitized("ThreadSanitizer writes a file as it starts")
        done = self.execute(SEALEVEL, "check", *with_room_for(0, FAULTS, "race"), status=1)
        self.assertEqual(done.stdout, "race has run\n")
        self.assertIn("the program has faults", done.stderr)

    def test_check_also_writes_the_report_that_the_user_asked_for(self) -> None:
        self.execute(SEALEVEL, "check", FAULTS, "race", status=1, SEALEVEL_VALIDATION_REPORT="report")
        self.assertRegex((self.folder / "report").read_text(), r"^race: kernel race .*\n$")

    def test_logs_stay_where_they_were_asked_for_and_out_of_the_programs_files(self) -> None:
        (self.folder / "elsewhere").mkdir()
        self.execute(
            *(TRACED, MODULE, "churn", "detach"),
            HOME=self.folder,
            SEALEVEL_TRACE=" trace\r\n",
            SEALEVEL_VALIDATE=1,
            SEALEVEL_VALIDATION_REPORT="report",
            ZEL_ENABLE_LOADER_LOGGING=1,
            ZEL_LOADER_LOG_DIR="~/logs",
        )
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.glob("elsewhere/*")], [("own", "")])
        self.assertIn("churn", [item.name for item in read_slices(self.folder / "trace")])
        for name in "report", "logs/ze_loader.log":
            self.assertIn("[leak]", (self.folder / name).read_text())

    def test_a_native_binary_replaces_an_earlier_one_whole_or_not_at_all(self) -> None:
        native, link = self.folder / "native", self.folder / "link"
        native.write_text("earlier")
        native.chmod(0o640)
        link.symlink_to("native")
        command = SEALEVEL, "compile", "--kernel", "churn", "-o", "link", MODULE
        self.assertIn("link: File too large", self.execute(*with_room_for(1, *command), status=1).stderr)
        self.assertEqual(native.read_text(), "earlier")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"native", "link", "cache"})
        self.execute(*command)
        self.assertEqual((native.read_bytes()[:8], native.stat().st_mode & 0o777), (b"SLNATIVE", 0o640))
        self.assertTrue(link.is_symlink())

    def test_no_command_overwrites_its_input(self) -> None:
        for source, command, status in (MODULE, "compile", 1), (TRACED, "trace", 2):
            copy = self.folder / source.name
            copy.write_bytes(source.read_bytes())
            copy.chmod(0o700)
            self.assertIn("overwrit", self.execute(SEALEVEL, command, "-o", source.name, copy, status=status).stderr)
            self.assertEqual(copy.read_bytes(), source.read_bytes())


if __name__ == "__main__":
    main()
