"""Times loaded engines in short, alternating bursts."""

import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

from bench.accuracy import Answer, relative_error
from bench.comparison import Sample, Timing, alternate
from bench.engines import Runner
from bench.tasks import Task
from bench.worker import start_worker

ROUNDS = 30
# Short enough that the machine's speed barely drifts between one engine's turn and the next.
BURST_SECONDS = 0.04


def time_bursts(tasks: Iterable[Task], rounds: int | None) -> list[Timing[Sample]]:
    with ExitStack() as stack:
        turns = []
        for task in tasks:
            take_turn = stack.enter_context(start_worker(task.engine.name, partial(_bursts, task)))
            take_turn()  # Waits out the loading and the slow first runs.
            turns.append((task.engine, take_turn))
        return alternate(turns, rounds or ROUNDS)


def _bursts(task: Task) -> Iterator[Sample]:
    run = task.load()
    while True:
        yield _time_burst(run, task)


def _time_burst(run: Runner, task: Task) -> Sample:
    inputs = task.inputs
    run(inputs)  # Untimed: wakes the threads and refills the caches after the other engines' turns.
    durations: list[float] = []
    answers: list[Answer] = []
    deadline = time.perf_counter() + BURST_SECONDS
    while (start := time.perf_counter()) < deadline or not durations:
        outputs = run(inputs)
        durations.append(time.perf_counter() - start)
        answers.append([output.copy() for output in outputs])
    return Sample(statistics.median(durations), max(relative_error(answer, task.expected) for answer in answers))
