"""docs/support.md against what the drivers do."""

from __future__ import annotations

import ctypes
import importlib
import re
import sys
from typing import Any

from harness import BUILD, ROOT, ProgramTest, main

UNSUPPORTED_FEATURE = 0x78000003
COLUMNS = {"cpu": 0, "cuda": 1}
Pointer = ctypes.c_void_p
Function = ctypes.CFUNCTYPE(ctypes.c_uint32, *[Pointer] * 16)


def read_table() -> dict[str, list[str]]:
    rows = re.findall(r"^\| `(\w+)` \| [\d.]+ \| (.*) \|$", (ROOT / "docs/support.md").read_text(), re.MULTILINE)
    return {name: cells.split(" | ") for name, cells in rows}


def read_registry() -> Any:
    sys.path.append(str(ROOT / "api"))
    return importlib.import_module("generator.parse").read_registry(ROOT / "api/registry")


class Driver:
    """A driver's own functions, with no loader in front."""

    def __init__(self, name: str) -> None:
        library = ctypes.CDLL(str(BUILD / f"lib/libze_sealevel_{name}.so.1"))
        self.addresses: dict[str, int] = {}
        for table in read_registry().tables:
            slots = (Pointer * len(table.functions))()
            assert library[table.getter](1 << 16 | 17, slots) == 0
            self.addresses |= {f.name: slots[i] for i, f in enumerate(table.functions) if f.returns == "ze_result_t"}

    def call(self, name: str, *arguments: object) -> int:
        """The arguments that are not given are zero."""
        return int(Function(self.addresses[name])(*arguments, *[None] * (16 - len(arguments))))

    def first(self, name: str, *parent: object) -> Pointer:
        handle = Pointer()
        assert self.call(name, *parent, ctypes.byref(ctypes.c_uint32(1)), ctypes.byref(handle)) == 0
        return handle


class Support(ProgramTest):
    def test_table_is_current(self) -> None:
        sources = sorted((ROOT / "src/runtime").glob("*.c"))
        self.execute(sys.executable, "-B", "-m", "generator", "support", ".", *sources, PYTHONPATH=ROOT / "api")
        is_current = (self.folder / "support.md").read_text() == (ROOT / "docs/support.md").read_text()
        self.assertTrue(is_current, "cmake --build build --target support_table")

    def test_functions_that_no_device_supports_are_those_that_answer_so(self) -> None:
        """A function that exists answers null arguments with another error."""
        table = read_table()
        self.assertEqual(len(table), len(read_registry().functions))
        for device in COLUMNS:
            driver = Driver(device)
            refused = {name for name in driver.addresses if driver.call(name) == UNSUPPORTED_FEATURE}
            listed = {name for name in driver.addresses if all(cell.startswith("no") for cell in table[name])}
            self.assertEqual(refused, listed)

    def test_queries_of_the_cpu_device_answer_as_listed(self) -> None:
        table, driver = read_table(), Driver("cpu")
        self.assertEqual(driver.call("zeInit"), 0)
        device = driver.first("zeDeviceGet", driver.first("zeDriverGet"))
        asked = 0
        for f in read_registry().functions:
            types = [p.type for p in f.params]
            if len(types) == 2 and types[0].endswith("_device_handle_t") and types[1].endswith("properties_t*"):
                result = driver.call(f.name, device, ctypes.create_string_buffer(1 << 14))
                cell = table[f.name][COLUMNS["cpu"]]
                expected = {0 if cell.startswith("yes") else UNSUPPORTED_FEATURE}
                self.assertIn(result, expected | ({UNSUPPORTED_FEATURE} if "has the sensor" in cell else set()), f.name)
                asked += 1
        self.assertGreater(asked, 8)


if __name__ == "__main__":
    main()
