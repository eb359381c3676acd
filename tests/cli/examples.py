"""The examples, also with other implementations' loaders and headers."""

import shutil
from pathlib import Path

from harness import BUILD, CPU_DRIVER, ROOT, SEALEVEL, ProgramTest, main

NAMES = "saxpy", "reduction", "mandelbrot", "all_devices"


class Examples(ProgramTest):
    def assert_correct(self, *command: object, loader: Path, **settings: object) -> None:
        done = self.execute(*command, status=0, LD_DEBUG="libs", **settings)
        self.assertIn("result correct", done.stdout)
        started = [line.split()[-1] for line in done.stderr.splitlines() if "calling init:" in line]
        self.assertEqual(
            {Path(path).parent.resolve() for path in started if "libze_loader" in path}, {loader.resolve()}
        )

    def assert_all_correct_under(self, loader: Path) -> None:
        for name in NAMES:
            program = BUILD / "examples" / name
            self.assert_correct(program, loader=loader, LD_LIBRARY_PATH=loader, ZE_ENABLE_ALT_DRIVERS=CPU_DRIVER)

    def debian_libraries(self) -> Path:
        return next(self.peer("debian").glob("usr/lib/*/libze_loader.so")).parent

    def test_each_runs_with_no_setting(self) -> None:
        for name in NAMES:
            self.assert_correct(BUILD / "examples" / name, loader=BUILD / "lib", LD_LIBRARY_PATH="")

    def test_each_runs_under_upstreams_loader(self) -> None:
        self.assert_all_correct_under(self.peer("upstream") / "lib")

    def test_each_runs_under_debians_loader(self) -> None:
        self.assert_all_correct_under(self.debian_libraries())

    def test_one_built_against_debians_package_runs_under_our_loader(self) -> None:
        sources = ROOT / "examples/reduction.c", ROOT / "examples/common.c"
        folders = f"-I{self.peer('debian')}/usr/include", f"-L{self.debian_libraries()}"
        self.execute("cc", *sources, *folders, "-lze_loader", "-o", "reduction")
        shutil.copy(BUILD / "examples/reduction.spv", self.folder)
        self.assert_correct("./reduction", loader=BUILD / "lib", LD_LIBRARY_PATH=BUILD / "lib")
        self.assert_correct(
            SEALEVEL, "run", "./reduction", loader=BUILD / "lib", LD_LIBRARY_PATH=self.debian_libraries()
        )


if __name__ == "__main__":
    main()
