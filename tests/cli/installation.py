"""An installation finds its own parts, wherever it is put."""

import shutil
from pathlib import Path

from harness import BUILD, CPU_DRIVER, ProgramTest, main

EXAMPLE = BUILD / "examples/reduction"
COMPILER = "libexec/sealevel/sealevel-compiler"


class Installation(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved here")

    def assert_compiles_in_prefix(self, *command: object, **settings: object) -> None:
        done = self.execute(*command, status=0, SEALEVEL_LOG="info", **settings)
        self.assertIn(f"started {self.prefix / COMPILER}", done.stderr)
        self.assertIn("result correct", done.stdout)

    def link_to(self, target: Path) -> Path:
        link = self.folder / target.name
        link.symlink_to(target)
        return link

    def test_command_works_from_a_moved_prefix_through_a_link(self) -> None:
        self.assert_compiles_in_prefix(self.link_to(self.prefix / "bin/sealevel"), "run", "--", EXAMPLE)

    def test_driver_may_be_reached_through_a_relative_link(self) -> None:
        link = self.link_to(self.prefix / "lib" / CPU_DRIVER.name)
        self.assert_compiles_in_prefix(EXAMPLE, ZE_ENABLE_ALT_DRIVERS=f"./{link.name}")

    def test_driver_may_lie_in_a_multiarch_folder(self) -> None:
        folder = self.prefix / "lib/some-linux-gnu"
        folder.mkdir()
        driver = shutil.copy(self.prefix / "lib" / CPU_DRIVER.name, folder)
        self.assert_compiles_in_prefix(EXAMPLE, ZE_ENABLE_ALT_DRIVERS=driver)

    def test_missing_or_broken_compiler_is_named_in_the_build_log(self) -> None:
        command = self.prefix / "bin/sealevel", "run", EXAMPLE
        (self.prefix / COMPILER).write_text("no program")
        self.assertIn(f"{COMPILER} does not start", self.execute(*command, status=1).stderr)
        (self.prefix / COMPILER).unlink()
        self.assertIn(f"has no {COMPILER}", self.execute(*command, status=1).stderr)


if __name__ == "__main__":
    main()
