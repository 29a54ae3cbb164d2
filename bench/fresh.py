"""Times an engine from the file to its first answer in a fresh process, and takes its peak memory."""

import ctypes
import gc
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench.accuracy import relative_error
from bench.comparison import Sample
from bench.tasks import Task
from bench.worker import start_worker

LATER_RUNS = 3  # ONNX Runtime, for one, settles its memory plan only on the second run.


@dataclass(frozen=True)
class Start(Sample):
    peak_bytes: int  # Above what was resident just before the load.


def start_afresh(task: Task) -> Start:
    with start_worker(task.engine.name, partial(_start, task)) as take_turn:
        return take_turn()


def _start(task: Task) -> Iterator[Start]:
    task.engine.import_code()
    first_answer = [np.ones_like(output) for output in task.expected]  # Resident now, so it isn't counted.
    resident = _reset_peak()

    start = time.perf_counter()
    run = task.load()
    outputs = list(run(task.inputs))
    seconds = time.perf_counter() - start

    for index, kept in enumerate(first_answer):
        np.copyto(kept, outputs[index])
    for _ in range(LATER_RUNS):
        outputs.clear()
        outputs.extend(run(task.inputs))
    peak = _peak_bytes() - resident
    yield Start(seconds, max(relative_error(answer, task.expected) for answer in (first_answer, outputs)), peak)


def _reset_peak() -> int:
    """Returns the resident bytes. An earlier peak would hide growth, and so would free memory that malloc holds."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_bytes()


def _peak_bytes() -> int:
    (kilobytes,) = re.findall(r"^VmHWM:\s*(\d+) kB$", Path("/proc/self/status").read_text(), re.MULTILINE)
    return int(kilobytes) * 1024
