"""The time from file to first answer, and the peak memory, beside the peers'."""

import statistics
import tempfile
from dataclasses import replace
from functools import partial
from itertools import product

from bench import BUILD_DIRECTORY
from bench.comparison import Timing, alternate
from bench.cost import count_memory
from bench.engines import WEFTNN, Engine
from bench.fresh import Start, start_afresh
from bench.report import Table, engine_cells, milliseconds, print_means, print_versions
from bench.speed_ups import SpeedUps
from bench.survey import Survey, check_answers
from bench.tasks import set_tasks

ROUNDS = 5


def measure(survey: Survey) -> None:
    survey.make_files()
    # Beside the models, since the system's temporary folder may be held in memory.
    with tempfile.TemporaryDirectory(dir=BUILD_DIRECTORY) as cache:
        _measure(survey, cache)


def _measure(survey: Survey, cache: str) -> None:
    subjects = {"Speed-up": survey.subject}
    filler = survey.subject
    if survey.subject.package == WEFTNN.package:
        filler = _with_options(survey.subject, cache_dir=cache)
        subjects["Cached speed-up"] = replace(_with_options(filler, require_cache=True), name="cached")
    engines = [*subjects.values(), *survey.peers]
    print_versions(engines)

    speed_ups = SpeedUps(list(subjects), survey.peers)
    table = Table(["Model", "Threads", *(f"{e.name}, ms" for e in engines), *speed_ups.columns], survey.models)
    memory_rows = []
    for (name, model), threads in product(survey.models.items(), survey.thread_counts):
        with survey.row(name, threads):
            bound = count_memory(model.path(), model.inputs())
            tasks = set_tasks(engines, model, threads)
            start_afresh(replace(tasks[0], engine=filler))
            for task in tasks:
                task.path.read_bytes()  # Into the page cache.
            timings = alternate([(task.engine, partial(start_afresh, task)) for task in tasks], survey.rounds or ROUNDS)
            times = engine_cells(engines, timings, lambda timing: milliseconds(timing.seconds))
            table.print_row(name, threads, *times, *speed_ups.add_row(name, threads, timings))
            peaks = engine_cells(engines, timings, lambda timing: _megabytes(_peak(timing)))
            memory_rows.append((name, [threads, *peaks, _megabytes(bound), f"{_peak(timings[0]) / bound:.2f}"]))
            check_answers(timings)
    print_means(speed_ups.columns, survey.thread_counts)

    peaks = [f"{engine.name}, MB" for engine in engines]
    table = Table(["Model", "Threads", *peaks, "Weights and activations, MB", "Ratio"], survey.models)
    for name, cells in memory_rows:
        table.print_row(name, *cells)


def _with_options(engine: Engine, **options: object) -> Engine:
    return replace(engine, load=partial(engine.load, **options))


def _peak(timing: Timing[Start]) -> float:
    return statistics.median(sample.peak_bytes for sample in timing.samples)


def _megabytes(size: float) -> str:
    return f"{size / 1e6:.{1 if size >= 1e6 else 2}f}"
