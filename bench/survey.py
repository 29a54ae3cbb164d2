"""What one run of the benchmark is asked for, and what went wrong in it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.comparison import Sample, Timing
from bench.engines import LITERT, Engine
from bench.models import Model


@dataclass(frozen=True)
class Survey:
    models: dict[str, Model]
    thread_counts: list[int]
    subject: Engine
    peers: tuple[Engine, ...]
    rounds: int | None  # None leaves it to the measure.
    chart: Path | None
    failures: list[str] = field(default_factory=list)

    def make_files(self) -> None:
        """Comes before a table, so that no exporter's chatter lands in it."""
        for model in self.models.values():
            model.path()
            if LITERT in self.peers:
                model.tflite()

    @contextmanager
    def row(self, name: str, threads: int) -> Iterator[None]:
        """Notes a failure to measure one row, and goes on to the next."""
        try:
            yield
        except Exception as error:  # ONNX's and ONNX Runtime's errors have no narrower base.
            self.failures.append(f"{name}, threads={threads}: {error}")


def check_answers(timings: Iterable[Timing[Sample]]) -> None:
    wrong = [
        f"{timing.engine.name} gave a wrong answer "
        f"(relative L2 error {timing.error:.1e}, allowed {timing.engine.tolerance:.0e})"
        for timing in timings
        if timing.error > timing.engine.tolerance
    ]
    if wrong:
        raise ValueError("; ".join(wrong))
