"""A setting, as people type it, works or draws a warning that names it."""

import json

from harness import BUILD, CPU_DRIVER, SEALEVEL, ProgramTest, main

MODULE = BUILD / "tests/bin/faults/work.spv"
# Each changes what `describe` gives.
SETTINGS = {
    "SEALEVEL_CPU_THREADS": "37",
    "SEALEVEL_CPU_ISA": "scalar",
    "SEALEVEL_CPU_AS_GPU": "on",
}


def spellings(value: str) -> list[str]:
    return [value.upper(), f"  {value}\t", f"{value}\r\n"]


def slips(value: str) -> list[str]:
    return [f"{value};", f'"{value}"', f"={value}", f"{value} # why"]


class Settings(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        # A slip gives the default, not the width at which the suite runs.
        self.environment.pop("SEALEVEL_CPU_ISA", None)

    def describe(self, **settings: str) -> tuple[object, str]:
        """The CPU device and its code, and the warnings."""
        usual = self.environment
        self.environment = {**usual, "ZE_ENABLE_ALT_DRIVERS": str(CPU_DRIVER), **settings}
        info = self.execute(SEALEVEL, "info", "--json")
        (device,) = json.loads(info.stdout)["devices"]
        code = self.execute(SEALEVEL, "compile", "--kernel", "count", MODULE).stdout
        self.environment = usual
        return (device["type"], device["slices"] * device["sub_slices_per_slice"], code), info.stderr

    def test_case_and_spaces_do_not_matter_and_a_slip_is_named(self) -> None:
        default = self.describe()
        for name, value in SETTINGS.items():
            wanted = self.describe(**{name: value})
            self.assertNotEqual(wanted, default, name)
            for typed in spellings(value):
                self.assertEqual(self.describe(**{name: typed}), wanted, f"{name}={typed!r}")
            for typed in slips(value):
                found, warnings = self.describe(**{name: typed})
                self.assertEqual(found, default[0])
                self.assertIn(f"{name}={typed} is ignored: use ", warnings)

    def test_lists_take_spaces_and_a_trailing_separator(self) -> None:
        default = self.describe()
        lists = {"ZE_AFFINITY_MASK": "0", "ZEL_DRIVERS_ORDER": "npu:0", "ZE_ENABLE_ALT_DRIVERS": str(CPU_DRIVER)}
        for name, item in lists.items():
            for typed in f"{item},", f" {item} , ", f"{item}\r\n":
                self.assertEqual(self.describe(**{name: typed}), default, f"{name}={typed!r}")

    def test_a_switch_of_the_loader_that_is_not_a_digit_is_named(self) -> None:
        self.assertIn("ZE_ENABLE_LOADER_INTERCEPT is ignored", self.describe(ZE_ENABLE_LOADER_INTERCEPT="true")[1])
        self.assertIn("ZE_LOADER_DEBUG_TRACE", self.describe(ZE_ENABLE_LOADER_DEBUG_TRACE="1 ")[1])

    def test_tuning_takes_the_words_of_a_switch(self) -> None:
        for typed in "0", "No", "TRUE", "eager":
            self.assertEqual(self.execute(SEALEVEL, "info", SEALEVEL_CPU_TUNING=typed).stderr, "")

    def test_a_list_of_drivers_that_gives_none_is_named(self) -> None:
        for typed in ",", "absent.so", self.folder, f"{CPU_DRIVER}:":
            warnings = self.execute(SEALEVEL, "info", status=1, ZE_ENABLE_ALT_DRIVERS=typed).stderr
            self.assertRegex(warnings, "warning: (ZE_ENABLE_ALT_DRIVERS lists no|cannot load the) driver")

    def test_the_cache_goes_where_it_is_meant_to(self) -> None:
        folders = {"~/one": "home/one", f" {self.folder}/t wo/ ": "t wo", "three": "three"}
        for typed, meant in folders.items():
            self.describe(SEALEVEL_CACHE_DIR=typed, HOME=str(self.folder / "home"))
            self.assertTrue(list((self.folder / meant).glob("*.entry")), typed)

    def test_a_dump_may_go_to_the_home_folder(self) -> None:
        self.describe(SEALEVEL_DUMP="~/stages", HOME=str(self.folder))
        self.assertTrue(list((self.folder / "stages").glob("count.*.ll")))


if __name__ == "__main__":
    main()
