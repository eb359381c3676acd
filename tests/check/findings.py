"""`sealevel check` reports each kind of planted fault once, in its place, and lets the program go on."""

from pathlib import Path

from harness import BUILD, SEALEVEL, ProgramTest, main

SOURCE = Path(__file__).with_name("faults.cl")


def place(word: str) -> str:
    lines = SOURCE.read_text().splitlines()
    (number,) = (index + 1 for index, line in enumerate(lines) if line.endswith(f"/* {word} */"))
    return rf"kernel faults at \S*faults\.cl:{number}"


class Findings(ProgramTest):
    def check(self, fault: int, status: int) -> tuple[str, list[str]]:
        """What the program printed, and the findings."""
        program = BUILD / "tests/check/faults"
        done = self.execute(SEALEVEL, "check", "--device", "cpu", program, fault, status=status, SEALEVEL_CPU_THREADS=1)
        return done.stdout, [line for line in done.stderr.splitlines() if line.startswith("sealevel: warning")]

    def assert_finding(self, fault: int, pattern: str) -> None:
        printed, findings = self.check(fault, 1)
        self.assertIn("result", printed)
        self.assertEqual(len(findings), 1, findings)
        self.assertRegex(findings[0], pattern)

    def test_a_correct_program_draws_nothing(self) -> None:
        printed, findings = self.check(0, 0)
        self.assertIn(": 120\n", printed)
        self.assertEqual(findings, [])

    def test_global_memory_out_of_bounds(self) -> None:
        self.assert_finding(
            1,
            rf"out of bounds: {place('global')}: work-item \(127, 0, 0\) reads 4 bytes at offset 512"
            r" of device allocation \d+ .*which has 512$",
        )

    def test_local_memory_out_of_bounds(self) -> None:
        self.assert_finding(2, rf"{place('local')}: work-item \(0, 0, 0\) .* offset -4 of a local variable")

    def test_private_memory_out_of_bounds(self) -> None:
        self.assert_finding(3, rf"{place('private')}: work-item \(5, 0, 0\) writes .* 16 of a private variable")

    def test_local_argument_out_of_bounds(self) -> None:
        self.assert_finding(4, rf"{place('argument')}: work-item \(63, 0, 0\) .* 256 of a local argument")

    def test_use_after_free(self) -> None:
        self.assert_finding(5, rf"use after free: {place('other')}: .* writes .* freed device allocation")

    def test_null_pointer(self) -> None:
        self.assert_finding(6, rf"{place('other')}: .* at 0, where there is no memory")

    def test_barrier_that_only_some_reach(self) -> None:
        self.assert_finding(7, rf"barrier divergence: {place('barrier')}: .* \(40, 0, 0\) ends without reaching it")

    def test_race_on_local_memory(self) -> None:
        _, findings = self.check(8, 1)
        self.assertTrue(findings)
        for finding in findings:
            self.assertRegex(finding, r"race: kernel faults .* no barrier between them")
            self.assertRegex(finding, place("race").partition(" at ")[2])

    def test_host_reads_device_memory(self) -> None:
        self.assert_finding(9, r"host access: host code touches offset 12 of device allocation")

    def test_host_reads_freed_memory(self) -> None:
        self.assert_finding(10, r"use after free: host code touches offset 12 of freed device allocation")

    def test_copy_from_freed_memory(self) -> None:
        self.assert_finding(11, r"use after free: a copy reads 512 bytes at offset 0 of freed device allocation")


if __name__ == "__main__":
    main()
