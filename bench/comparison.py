"""Times one engine against the peers in alternating bursts, so that drift in the machine's speed cancels."""

import statistics
from contextlib import ExitStack
from dataclasses import dataclass, field

from bench.engines import PEERS
from bench.worker import Burst, Task, start_worker

ROUNDS = 30  # A multiple of the number of engines, so that each goes first equally often.


@dataclass(frozen=True)
class Timing:
    """One engine's bursts, in the order of the rounds."""

    engine: str
    bursts: list[Burst] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(burst.seconds for burst in self.bursts)

    @property
    def error(self) -> float:
        return max(burst.error for burst in self.bursts)


@dataclass(frozen=True)
class Comparison:
    subject: Timing
    peers: list[Timing]

    @property
    def timings(self) -> list[Timing]:
        return [self.subject, *self.peers]

    @property
    def speed_up(self) -> float:
        """The median, over the rounds, of the fastest peer's time divided by the subject's."""
        fastest = min(self.peers, key=lambda peer: peer.seconds)
        pairs = zip(fastest.bursts, self.subject.bursts, strict=True)
        return statistics.median(theirs.seconds / ours.seconds for theirs, ours in pairs)


def compare(subject: str, task: Task) -> Comparison:
    comparison = Comparison(Timing(subject), [Timing(peer) for peer in PEERS])
    with ExitStack() as stack:
        turns = [(timing, stack.enter_context(start_worker(timing.engine, task))) for timing in comparison.timings]
        for _ in range(ROUNDS):
            for timing, take_turn in turns:
                timing.bursts.append(take_turn())
            turns.append(turns.pop(0))
    return comparison
