"""Has engines take turns, so that drift in the machine's speed cancels in the ratios of their times."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from bench.engines import Engine


@dataclass(frozen=True)
class Sample:
    seconds: float
    error: float  # Of the worst answer.


AnySample = TypeVar("AnySample", bound=Sample, covariant=True)


@dataclass(frozen=True)
class Timing(Generic[AnySample]):
    """One engine's samples, in the order of the rounds."""

    engine: Engine
    samples: list[AnySample]

    @property
    def seconds(self) -> float:
        return statistics.median(sample.seconds for sample in self.samples)

    @property
    def error(self) -> float:
        return max(sample.error for sample in self.samples)

    def speed_up(self, others: Iterable["Timing[Sample]"]) -> float:
        """The median, over the rounds, of the fastest other's time divided by this one's."""
        fastest = min(others, key=lambda other: other.seconds)
        pairs = zip(fastest.samples, self.samples, strict=True)
        return statistics.median(theirs.seconds / ours.seconds for theirs, ours in pairs)


def alternate(turns: Sequence[tuple[Engine, Callable[[], AnySample]]], rounds: int) -> list[Timing[AnySample]]:
    """Raises `rounds` to a multiple of the number of engines, so that each goes first equally often."""
    timings: list[Timing[AnySample]] = [Timing(engine, []) for engine, _ in turns]
    queue = list(zip(timings, turns, strict=True))
    for _ in range(math.ceil(rounds / len(queue)) * len(queue)):
        for timing, (_, take_turn) in queue:
            timing.samples.append(take_turn())
        queue.append(queue.pop(0))
    return timings
