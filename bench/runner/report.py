"""Tables on the terminal, every figure in a file, and a chart."""

import math
import statistics
from dataclasses import dataclass
from html import escape
from pathlib import Path

from .races import Samples

UNITS = {"overheads": ("us", 1e6), "builds": ("ms", 1e3), "memory": ("MiB", 2**-20), "kernels": ("ms", 1e3)}
NAME_WIDTH = 18


@dataclass
class Row:
    part: str
    name: str
    samples: Samples
    floor: float = 0

    def ratios(self) -> list[float]:
        """Each peer's figure over the first contender's, and then the best peer's."""
        ours, *peers = map(min, self.samples.values())
        return [peer / ours for peer in [*peers, min(peers)]] if peers else []


class Report:
    def __init__(self, labels: list[str]) -> None:
        self.labels = labels
        self.against = [*labels[1:], "best"] if labels[1:] else []
        self.rows: list[Row] = []

    def show(self, name: str, cells: list[str]) -> None:
        width = 4 + max(6, *map(len, self.labels))
        print(name.ljust(NAME_WIDTH) + "".join(cell.rjust(width) for cell in cells), flush=True)

    def begin(self, part: str) -> None:
        print()
        self.show(
            f"{part}, {UNITS[part][0]}", [*self.labels, *(f"x {name}" for name in self.against), "noise", "floor"]
        )

    def add(self, row: Row) -> None:
        def figure(value: float) -> str:
            value *= UNITS[row.part][1]
            return f"{value:.3f}" if value < 100 else f"{value:.0f}"

        if not self.rows or self.rows[-1].part != row.part:
            self.begin(row.part)
        self.rows.append(row)
        noise = max(statistics.median(values) / min(values) - 1 for values in row.samples.values())
        figures = [figure(min(values)) for values in row.samples.values()]
        ratios = [f"{ratio:.2f}" for ratio in row.ratios()]
        self.show(row.name, [*figures, *ratios, f"{noise:.0%}", figure(row.floor) if row.floor else "-"])

    def kernels(self) -> list[Row]:
        return [row for row in self.rows if row.part == "kernels"]

    def summarise(self) -> None:
        columns = zip(self.against, zip(*(row.ratios() for row in self.kernels())))
        if means := [f"{statistics.geometric_mean(ratios):.2f}x {name}" for name, ratios in columns]:
            print(f"\n{self.labels[0]}, geometric mean of {len(self.kernels())} kernels:", ", ".join(means))

    def write_figures(self, path: Path, remarks: list[str]) -> None:
        lines = [*remarks, "part\tname\tcontender\tbest\tmedian\tsamples\tfloor"]
        for row in self.rows:
            for label, values in row.samples.items():
                figures = (f"{value:.4g}" for value in (min(values), statistics.median(values), len(values), row.floor))
                lines.append("\t".join([row.part, row.name, label, *figures]))
        path.write_text("\n".join(lines) + "\n")

    def write_chart(self, path: Path) -> None:
        """A bar for each kernel: its speed over the best peer's, on a logarithmic axis."""
        bars = sorted(((row.ratios()[-1], row.name) for row in self.kernels() if row.ratios()), reverse=True)
        width, top, step, left, right = 640, 36, 17, 130, 590
        logs = [0.0, 1.0, *(math.log2(ratio) for ratio, _ in bars)]

        def x(ratio: float) -> float:
            return left + (right - left) * (math.log2(ratio) - min(logs)) / (max(logs) - min(logs))

        height = top + step * len(bars) + 10
        title = f"Speed of {self.labels[0]} over the fastest of {', '.join(self.labels[1:])}, kernel by kernel"
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"',
            ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
            f'<text x="10" y="20" font-weight="bold">{escape(title)}</text>',
        ]
        for index, (ratio, name) in enumerate(bars):
            y, (start, end) = top + step * index, sorted([x(1), x(ratio)])
            colour = "#1f77b4" if ratio >= 1 else "#d62728"
            lines += [
                f'<text x="10" y="{y + 11}">{escape(name)}</text>',
                f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="{step - 4}" fill="{colour}"/>',
                f'<text x="{end + 5:.0f}" y="{y + 11}">{ratio:.2f}×</text>',
            ]
        lines.append(f'<path d="M{x(1):.0f} {top - 4}V{height - 10}" stroke="black"/></svg>\n')
        path.write_text("\n".join(lines), encoding="utf-8")
