"""Prints the results as Markdown tables, a row at a time."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import metadata
from typing import TypeAlias

from bench.comparison import AnySample, Timing
from bench.engines import Engine
from bench.machine import Limits, cpu_name
from bench.models import OUTLIERS

Figures: TypeAlias = dict[tuple[str, int], float]  # By model and thread count.

_NO_FILE = "no .tflite"


class Table:
    def __init__(self, headings: Sequence[str], labels: Iterable[str]) -> None:
        """Prints the heading. The first column is made wide enough for `labels`."""
        self._widths = [max(map(len, (headings[0], *labels))), *map(len, headings[1:])]
        print()
        self.print_row(*headings)
        self.print_row(*("-" * width for width in self._widths))

    def print_row(self, label: str, *cells: object) -> None:
        figures = (str(cell).rjust(width) for cell, width in zip(cells, self._widths[1:], strict=True))
        print("|", " | ".join([label.ljust(self._widths[0]), *figures]), "|", flush=True)


def print_versions(engines: Iterable[Engine]) -> None:
    packages = dict.fromkeys(engine.package for engine in engines)
    print(f"{cpu_name()};", ", ".join(f"{package} {_version(package)}" for package in packages))


def print_limits(threads: int, limits: Limits) -> None:
    print(
        f"Limits on {thread_count(threads)}: "
        f"{limits.flops_per_second / 1e9:.0f} GFLOP/s in float32 ({limits.instruction_set}), "
        f"{limits.bytes_per_second / 1e9:.1f} GB/s from memory"
    )


def print_means(columns: Mapping[str, Figures], thread_counts: Sequence[int]) -> None:
    """Prints each column's geometric mean, of the rows that were measured."""
    rows = dict(columns)
    for heading, figures in columns.items():
        if any(model in OUTLIERS for model, _ in figures):
            kept = {row: figure for row, figure in figures.items() if row[0] not in OUTLIERS}
            rows[f"{heading}, without {', '.join(OUTLIERS)}"] = kept
    if not any(rows.values()):
        return
    table = Table(["Geometric mean", *map(thread_count, thread_counts)], rows)
    for label, figures in rows.items():
        groups = ([figure for (_, n), figure in figures.items() if n == threads] for threads in thread_counts)
        table.print_row(label, *(f"{statistics.geometric_mean(group):.2f}" if group else "" for group in groups))


def engine_cells(
    engines: Sequence[Engine], timings: Sequence[Timing[AnySample]], cell: Callable[[Timing[AnySample]], str]
) -> list[str]:
    """A cell for each engine. Only the last, LiteRT, can lack a timing."""
    return [*map(cell, timings), *[_NO_FILE] * (len(engines) - len(timings))]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.{2 if seconds >= 1e-4 else 4}f}"


def thread_count(threads: int) -> str:
    return f"{threads} thread{'s' if threads > 1 else ''}"


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "(not installed as a package)"
