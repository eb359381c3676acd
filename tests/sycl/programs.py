"""A binary from DPC++ runs unchanged under `sealevel run`."""

from pathlib import Path

from harness import BUILD, SEALEVEL, ProgramTest, main

SOURCE = Path(__file__).with_name("histogram.cpp")


class Sycl(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.dpcpp = self.peer("dpcpp")
        self.environment["LD_LIBRARY_PATH"] = str(self.dpcpp / "lib")

    def build(self, source: Path, *flags: str) -> Path:
        program = BUILD / "tests/sycl" / source.stem
        if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
            self.execute(self.dpcpp / "bin/icpx", "-fsycl", *flags, source, "-o", program)
        return program

    def run_program(self, **settings: object) -> str:
        """Gives the log."""
        done = self.execute(SEALEVEL, "run", "--", self.build(SOURCE), status=0, SEALEVEL_LOG="info", **settings)
        self.assertRegex(done.stdout, "level_zero.*result correct")
        return done.stderr

    def test_sycl_ls_lists_the_device(self) -> None:
        self.assertIn("[level_zero:gpu]", self.execute(SEALEVEL, "run", self.dpcpp / "bin/sycl-ls").stdout)

    def test_program_runs_on_the_first_adapter(self) -> None:
        self.run_program(SYCL_UR_USE_LEVEL_ZERO_V2=0)

    def test_program_runs_on_immediate_lists(self) -> None:
        self.run_program(SYCL_UR_USE_LEVEL_ZERO_V2=0, UR_L0_USE_IMMEDIATE_COMMANDLISTS=1)

    def test_program_runs_on_the_second_adapter(self) -> None:
        self.run_program(SYCL_UR_USE_LEVEL_ZERO_V2=1)

    def test_program_runs_from_the_persistent_cache_of_dpcpp(self) -> None:
        settings = {"SYCL_CACHE_PERSISTENT": 1, "SYCL_CACHE_DIR": self.folder / "sycl"}
        self.assertNotIn("from a native binary", self.run_program(**settings))
        self.assertIn("from a native binary", self.run_program(**settings))

    def test_check_finds_an_overrun_at_its_line(self) -> None:
        program = self.build(SOURCE.with_name("overrun.cpp"), "-g", "-O1")
        done = self.execute(SEALEVEL, "check", "--device", "cpu", program, status=1)
        self.assertRegex(done.stderr, r"out of bounds: .*overrun.cpp:8: work-item \(100, 0, 0\) writes .* has 400")


class Python(ProgramTest):
    def test_dpnp_agrees_with_numpy(self) -> None:
        command = self.peer("dpnp") / "bin/python", SOURCE.with_name("arrays.py")
        self.assertIn("Sealevel", self.execute(SEALEVEL, "run", "--device", "cpu", *command).stdout)


if __name__ == "__main__":
    main()
