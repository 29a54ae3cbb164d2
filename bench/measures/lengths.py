"""MiniLM with a new length on every call, against the same lengths repeated."""

import random
import statistics
import time
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeAlias

from bench.accuracy import Answer, relative_error
from bench.comparison import Sample, Timing
from bench.engines import Engine, Runner, load_onnxruntime
from bench.inputs import Tensors, sentence_inputs
from bench.models import MODELS
from bench.report import Table, milliseconds, print_versions
from bench.survey import Survey, check_answers
from bench.worker import start_worker

Case: TypeAlias = tuple[Tensors, Answer]

ROUNDS = 9
# Each has more lengths than the 16 whose plans weftnn keeps, so a length is forgotten before it comes round again.
RANGES = {"8 to 128": range(8, 129), "8 to 40": range(8, 41)}


def measure(survey: Survey) -> None:
    path = MODELS["minilm-128"].path()
    cases = {label: _shuffled_cases(path, lengths) for label, lengths in RANGES.items()}
    print_versions([survey.subject])
    table = Table(["Lengths", "Threads", "New, ms", "Repeated, ms", "New / repeated"], RANGES)
    for label, threads in product(RANGES, survey.thread_counts):
        with survey.row(label, threads):
            job = partial(_rounds, survey.subject, path, threads, cases[label])
            with start_worker(survey.subject.name, job) as take_turn:
                take_turn()  # Waits out the loading, and the growth of the working memory.
                rounds = [take_turn() for _ in range(survey.rounds or ROUNDS)]
            calls = [Timing(survey.subject, list(samples)) for samples in zip(*rounds, strict=True)]
            new, repeated = (statistics.mean(call.seconds for call in calls[first::2]) for first in (0, 1))
            table.print_row(label, threads, milliseconds(new), milliseconds(repeated), f"{new / repeated:.3f}")
            check_answers([max(calls, key=lambda call: call.error)])


def _shuffled_cases(path: Path, lengths: range) -> list[Case]:
    reference = load_onnxruntime(path, 1, {})
    sentences = map(sentence_inputs, random.Random(0).sample(lengths, len(lengths)))
    return [(inputs, list(reference(inputs))) for inputs in sentences]


def _rounds(engine: Engine, path: Path, threads: int, cases: list[Case]) -> Iterator[list[Sample]]:
    """Runs each case twice in a row: first as a new length, then as a repeated one."""
    run = engine.load(path, threads, cases[0][0])
    while True:
        yield [_time_call(run, *case) for case in cases for _ in range(2)]


def _time_call(run: Runner, inputs: Tensors, expected: Answer) -> Sample:
    start = time.perf_counter()
    outputs = run(inputs)
    seconds = time.perf_counter() - start
    return Sample(seconds, relative_error(list(outputs), expected))
