"""Prints the results as a Markdown table, a row at a time."""

from collections.abc import Iterable, Sequence
from importlib import metadata

from bench.comparison import Comparison
from bench.engines import PEERS
from bench.machine import Limits, cpu_name


def print_setting(subject: str, limits: dict[int, Limits]) -> None:
    versions = ", ".join(f"{engine} {_version(engine)}" for engine in dict.fromkeys((subject, *PEERS)))
    print(f"{cpu_name()}; {versions}")
    for threads, limit in limits.items():
        print(
            f"Limits on {threads} thread{'s' if threads > 1 else ''}: "
            f"{limit.flops_per_second / 1e9:.0f} GFLOP/s in float32 ({limit.instruction_set}), "
            f"{limit.bytes_per_second / 1e9:.1f} GB/s from memory"
        )
    print()


class Table:
    def __init__(self, subject: str, models: Iterable[str]) -> None:
        times = [f"{engine}, ms" for engine in (subject, *PEERS)]
        self._headings = ["Model", "Threads", *times, "Speed-up", "Floor, ms", "Share of limit", "Relative error"]
        self._widths = [max(map(len, ("Model", *models))), *map(len, self._headings[1:])]

    def print_heading(self) -> None:
        self._print(self._headings)
        self._print(["-" * width for width in self._widths])

    def print_row(self, model: str, threads: int, comparison: Comparison, floor_seconds: float) -> None:
        self._print(
            [
                model,
                str(threads),
                *(_milliseconds(timing.seconds) for timing in comparison.timings),
                f"{comparison.speed_up:.2f}",
                _milliseconds(floor_seconds),
                f"{floor_seconds / comparison.subject.seconds:.0%}",
                f"{comparison.subject.error:.1e}",
            ]
        )

    def _print(self, cells: Sequence[str]) -> None:
        figures = map(str.rjust, cells[1:], self._widths[1:])
        print("|", " | ".join([cells[0].ljust(self._widths[0]), *figures]), "|", flush=True)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.{2 if seconds >= 1e-4 else 4}f}"


def _version(package: str) -> str:
    try:
        return metadata.version(package.removesuffix("-reduced"))
    except metadata.PackageNotFoundError:
        return "(not installed as a package)"
