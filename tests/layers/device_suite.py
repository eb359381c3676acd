"""The device suite and the examples, with every checker on."""

import re

from harness import BUILD, ProgramTest, main


class Validated(ProgramTest):
    def findings(self, *command: object) -> list[str]:
        report = self.folder / "findings"
        report.touch()
        done = self.execute(*command, SEALEVEL_VALIDATE=1, SEALEVEL_VALIDATION_REPORT=report)
        findings: list[str] = re.findall(r"^\[.*(?:\n .*)*", report.read_text(), re.MULTILINE)
        # A test that skips itself leaves its context behind.
        abandoned = rf"\[leak\] zeContextDestroy .* LEAK = {done.stdout.count('skipped: ')}\n"
        return [finding for finding in findings if not re.match(abandoned, finding)]

    def test_device_suite_draws_only_the_refusals_that_it_asks_for(self) -> None:
        """The suite asserts each call's result, so a refusal that it survives is one that it provoked."""
        findings = self.findings(BUILD / "tests/bin/test_device")
        unasked = [finding for finding in findings if "refused with" not in finding]
        self.assertEqual(unasked, [], "\n".join(unasked))
        self.assertTrue(findings, "the layer was not on")

    def test_examples_draw_no_finding(self) -> None:
        for name in ("saxpy", "all_devices"):
            self.assertEqual(self.findings(BUILD / "examples" / name), [])


if __name__ == "__main__":
    main()
