"""Counts the test cases in CTest's JUnit file, in which one entry is a whole program."""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

OUTCOMES = ("passed", "failed", "skipped")
PLAIN_TOTALS = re.compile(r"^(?:\w+: )?(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$", re.M)
CMOCKA_CASE = re.compile(r"\[ +(OK|FAILED|ERROR|SKIPPED) +\] \S")
CMOCKA_OUTCOMES = {"OK": "passed", "FAILED": "failed", "ERROR": "failed", "SKIPPED": "skipped"}


def count_cmocka_cases(output: str) -> Counter[str]:
    """Each case has one verdict after its RUN line. The totals at the end repeat some."""
    verdicts = (CMOCKA_CASE.search(case) for case in output.split("[ RUN      ]")[1:])
    return Counter(CMOCKA_OUTCOMES[verdict[1]] if verdict else "failed" for verdict in verdicts)


def count_cases(status: str, output: str) -> Counter[str]:
    if totals := PLAIN_TOTALS.findall(output):
        counts = Counter({outcome: int(number or 0) for outcome, number in zip(OUTCOMES, totals[-1])})
    else:
        counts = count_cmocka_cases(output)
    if status == "fail":
        counts["failed"] = max(counts["failed"], 1)
    elif not any(counts.values()):
        counts["passed" if status == "run" else "skipped"] = 1
    return counts


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--brief", action="store_true", help="only the totals")
    options = parser.parse_args()
    if not options.results.exists():
        print(f"no test has run\n{describe(Counter(failed=1))}")
        return 1
    totals: Counter[str] = Counter()
    for program in ElementTree.parse(options.results).iter("testcase"):
        output = program.findtext("system-out", "")
        counts = count_cases(program.get("status", ""), output)
        totals.update(counts)
        if (counts["failed"] or counts["skipped"]) and not options.brief:
            print(f"{program.get('name')}: {counts['failed']} of its cases failed, {counts['skipped']} were skipped")
            reasons = {line.strip(): None for line in output.splitlines() if line.lower().startswith("skip")}
            print("".join(f"    {reason}\n" for reason in list(reasons)[:5]), end="")
    print(describe(totals))
    return 1 if totals["failed"] or not totals["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
