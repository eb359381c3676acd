"""A kernel's name or a path reaches the log as text: it neither steers the terminal nor starts a line."""

from harness import BUILD, CPU_DRIVER, SEALEVEL, ProgramTest, main

MODULE = BUILD / "tests/bin/faults/work.spv"
# Each is as long as the kernel's own name, "count".
NAMES = {b"\x1b[2Jx": r"\x1b[2Jx", b"a\nb\rc": r"a\x0ab\x0dc", b"\xc2\x9b1m\x7f": r"\xc2\x9b1m\x7f"}


class Names(ProgramTest):
    def assert_shows(self, log: str, escaped: str) -> None:
        self.assertIn(escaped, log)
        for line in log.rstrip("\n").split("\n"):
            self.assertTrue(line.isprintable() and line.startswith("sealevel: "), repr(line))

    def test_the_name_of_a_kernel_is_escaped(self) -> None:
        for name, escaped in NAMES.items():
            (self.folder / "named.spv").write_bytes(MODULE.read_bytes().replace(b"count\0", name + b"\0"))
            done = self.execute(SEALEVEL, "compile", "--device", "cpu", "named.spv", SEALEVEL_LOG="debug")
            self.assert_shows(done.stderr, f"kernel {escaped}: ")

    def test_the_name_of_a_dump_is_escaped(self) -> None:
        for name, escaped in NAMES.items():
            (self.folder / "named.spv").write_bytes(MODULE.read_bytes().replace(b"count\0", name + b"\0"))
            self.execute(SEALEVEL, "compile", "--device", "cpu", "named.spv", SEALEVEL_DUMP="stages")
            self.assertIn(escaped, {path.name.split(".")[0] for path in (self.folder / "stages").iterdir()})

    def test_a_path_is_escaped(self) -> None:
        for name, escaped in NAMES.items():
            drivers = f"{CPU_DRIVER},/{name.decode()}/driver.so"
            self.assert_shows(self.execute(SEALEVEL, "info", ZE_ENABLE_ALT_DRIVERS=drivers).stderr, escaped)
            self.assert_shows(self.execute(SEALEVEL, "compile", name.decode(), status=1).stderr, escaped)

    def test_other_scripts_stay_as_they_are(self) -> None:
        self.assert_shows(self.execute(SEALEVEL, "compile", "größe-测试.spv", status=1).stderr, "größe-测试.spv")


if __name__ == "__main__":
    main()
