"""The generated headers and exports, by themselves and beside upstream's."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

from harness import BUILD, ROOT, ProgramTest, main

HEADERS = BUILD / "include/level_zero"

# What upstream exports for its own C++ code alone.
PRIVATE_EXPORTS = {"zelLoaderGetContext"}


class Headers(ProgramTest):
    def test_each_compiles_alone_and_without_warnings(self) -> None:
        headers = sorted(HEADERS.rglob("*.h"))
        self.assertGreater(len(headers), 12)
        strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{HEADERS}"]
        for index, header in enumerate(headers):
            (self.folder / f"{index}.c").write_text(f'#include "{header}"\n#include "{header}"\nint unit;\n')
        sources = sorted(self.folder.glob("*.c"))
        self.execute("cc", "-std=c99", *strict, *sources)
        self.execute("c++", "-xc++", "-std=c++11", *strict, *sources)

    def facts(self, folder: Path, expressions: list[str]) -> dict[str, str]:
        includes = "".join(f"#include <{name}_api.h>\n" for name in ("ze", "zet", "zes"))
        lines = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expressions)
        (self.folder / "facts.c").write_text(f"#include <stdio.h>\n{includes}int main(void) {{\n{lines}}}\n")
        self.execute("cc", f"-I{folder}", "facts.c", "-o", "facts")
        values = self.execute("./facts").stdout.split()
        return {expression: values[index] for index, expression in enumerate(expressions)}

    def test_values_and_layouts_are_those_of_debians_headers(self) -> None:
        theirs = self.peer("debian") / "usr/include/level_zero"
        text = re.sub("//.*", "", "".join(path.read_text() for path in theirs.glob("ze*_api.h")))
        ours = set(re.findall(r"\w+", "".join(path.read_text() for path in HEADERS.glob("ze*_api.h"))))
        names = [name for name in re.findall(r"^ +(ZE\w+) = ", text, re.MULTILINE) if "CURRENT" not in name]
        expressions = [name for name in names if name in ours]
        for body, struct in re.findall(r"typedef struct \w+\s*\{([^}]*)\} (\w+);", text):
            members = re.findall(r"(\w+)(?:\[\w+\])?;", body)
            if {struct, *members} <= ours:
                expressions += [f"sizeof({struct})", *(f"offsetof({struct}, {member})" for member in members)]
        self.assertGreater(len(expressions), 1500)
        mine, debians = self.facts(HEADERS, expressions), self.facts(theirs, expressions)
        self.assertEqual([fact for fact in expressions if mine[fact] != debians[fact]], [])


class Exports(ProgramTest):
    def exports(self, library: Path) -> set[str]:
        return {line.split()[-1] for line in self.execute("nm", "-D", "--defined-only", library).stdout.splitlines()}

    def test_loader_has_all_of_upstreams(self) -> None:
        theirs = self.exports(self.peer("upstream") / "lib/libze_loader.so.1")
        missing = theirs - self.exports(BUILD / "lib/libze_loader.so.1") - PRIVATE_EXPORTS
        self.assertEqual({name for name in missing if name.startswith("ze")}, set())

    def test_nothing_internal_is_exported(self) -> None:
        for name in ("loader", "validation_layer", "tracing_layer"):
            exports = self.exports(BUILD / f"lib/libze_{name}.so.1")
            self.assertEqual({symbol for symbol in exports if not symbol.startswith(("ze", "sealevel"))}, set())


class Registry(ProgramTest):
    def test_a_mistake_is_reported_with_its_place(self) -> None:
        shutil.copytree(ROOT / "api", self.folder, dirs_exist_ok=True)
        mistakes = {
            "\nenum ze_x_t\n    ZE_X\n": r"wrong.api:2: cannot read 'ZE_X'",
            "class ze_x_t\n": r"wrong.api:1: unknown keyword 'class'",
            "table X\n    1.0 zeXGet(int* items[count])\n": r"wrong.api:1: zeXGet has no parameter 'count'",
        }
        for text, message in mistakes.items():
            (self.folder / "registry/core/wrong.api").write_text(text)
            done = self.execute(sys.executable, "-m", "generator", "headers", "out", status=1)
            self.assertRegex(done.stderr, message)


if __name__ == "__main__":
    main()
