"""Keeps an engine in a process of its own, paused except while it is being timed."""

import multiprocessing
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from bench.accuracy import Answer, relative_error
from bench.engines import ENGINES, Runner
from bench.inputs import Tensors

# Short enough that the machine's speed barely drifts between one engine's turn and the next.
BURST_SECONDS = 0.04


class EngineError(Exception):
    """An engine could not load or run a model."""


@dataclass(frozen=True)
class Task:
    """What every engine is given, and the answer that it should reach."""

    path: Path
    threads: int
    inputs: Tensors
    expected: Answer


@dataclass(frozen=True)
class Burst:
    seconds: float  # Of the median run.
    error: float  # Of the worst answer.


@contextmanager
def start_worker(engine: str, task: Task) -> Iterator[Callable[[], Burst]]:
    """Yields a function that wakes the engine, times one burst and pauses it again, since idle threads spin."""
    context = multiprocessing.get_context("spawn")
    connection, worker_end = context.Pipe()
    process = context.Process(target=_serve, args=(engine, task, worker_end))

    def take_turn() -> Burst:
        assert process.pid is not None
        try:
            os.kill(process.pid, signal.SIGCONT)
            connection.send(None)
            reply: Burst | EngineError = connection.recv()
        except (EOFError, OSError):
            process.join()
            raise EngineError(f"{engine} died with exit code {process.exitcode}") from None
        if isinstance(reply, EngineError):
            raise reply
        os.kill(process.pid, signal.SIGSTOP)
        return reply

    process.start()
    try:
        worker_end.close()
        take_turn()  # Waits out the loading and the slow first runs.
        yield take_turn
    finally:
        process.kill()  # A paused process would not act on a gentler signal.
        process.join()
        connection.close()


def _serve(engine: str, task: Task, connection: Connection) -> None:
    # A group of its own leaves Ctrl-C to the parent. Should the parent be killed outright, the kernel hangs up the
    # orphaned group if it is paused, and the pipe closes if it is not.
    os.setpgid(0, 0)
    run = None
    try:
        while True:
            connection.recv()
            try:
                run = run or ENGINES[engine](task.path, task.threads, task.inputs)
                reply: Burst | EngineError = _time_burst(run, task)
            except Exception as error:
                reply = EngineError(f"{engine}: {error}")
            connection.send(reply)
    except (EOFError, ConnectionError):
        return


def _time_burst(run: Runner, task: Task) -> Burst:
    inputs = task.inputs
    run(inputs)  # Untimed: wakes the threads and refills the caches after the other engines' turns.
    durations: list[float] = []
    answers: list[Answer] = []
    deadline = time.perf_counter() + BURST_SECONDS
    while (start := time.perf_counter()) < deadline or not durations:
        outputs = run(inputs)
        durations.append(time.perf_counter() - start)
        answers.append([output.copy() for output in outputs])
    return Burst(statistics.median(durations), max(relative_error(answer, task.expected) for answer in answers))
