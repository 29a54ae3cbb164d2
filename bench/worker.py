"""Keeps an engine in a process of its own, paused except while it is being timed."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import TypeVar

Result = TypeVar("Result")


class EngineError(Exception):
    """An engine could not load or run a model."""


@contextmanager
def start_worker(name: str, job: Callable[[], Iterator[Result]]) -> Iterator[Callable[[], Result]]:
    """Yields a function that wakes the process, gets the job's next result and pauses it, since idle threads spin."""
    context = multiprocessing.get_context("spawn")
    connection, worker_end = context.Pipe()
    process = context.Process(target=_serve, args=(name, job, worker_end))

    def take_turn() -> Result:
        assert process.pid is not None
        try:
            os.kill(process.pid, signal.SIGCONT)
            connection.send(None)
            reply: Result | EngineError = connection.recv()
        except (EOFError, OSError):
            process.join()
            raise EngineError(f"{name} died with exit code {process.exitcode}") from None
        if isinstance(reply, EngineError):
            raise reply
        os.kill(process.pid, signal.SIGSTOP)
        return reply

    process.start()
    try:
        worker_end.close()
        yield take_turn
    finally:
        process.kill()  # A paused process would not act on a gentler signal.
        process.join()
        connection.close()


def _serve(name: str, job: Callable[[], Iterator[object]], connection: Connection) -> None:
    # A group of its own leaves Ctrl-C to the parent. Should the parent be killed outright, the kernel hangs up the
    # orphaned group if it is paused, and the pipe closes if it is not.
    os.setpgid(0, 0)
    results = job()
    try:
        while True:
            connection.recv()
            try:
                reply = next(results)
            except Exception as error:
                reply = EngineError(f"{name}: {error}")
            connection.send(reply)
    except (EOFError, ConnectionError):
        return
