"""The time of one run, beside the peers' and the machine's limit."""

from importlib import import_module
from itertools import product

from bench.bursts import time_bursts
from bench.cost import count_cost
from bench.machine import measure_limits
from bench.report import Table, engine_cells, milliseconds, print_limits, print_means, print_versions
from bench.speed_ups import SpeedUps
from bench.survey import Survey, check_answers
from bench.tasks import set_tasks


def measure(survey: Survey) -> None:
    survey.make_files()
    engines = [survey.subject, *survey.peers]
    print_versions(engines)
    limits = {threads: measure_limits(threads) for threads in survey.thread_counts}
    for threads, limit in limits.items():
        print_limits(threads, limit)

    speed_ups = SpeedUps(["Speed-up"], survey.peers)
    times = [f"{engine.name}, ms" for engine in engines]
    headings = ["Model", "Threads", *times, *speed_ups.columns, "Floor, ms", "Share of limit", "Relative error"]
    table = Table(headings, survey.models)
    for (name, model), threads in product(survey.models.items(), survey.thread_counts):
        with survey.row(name, threads):
            floor = limits[threads].floor_seconds(count_cost(model.path(), model.inputs()))
            timings = time_bursts(set_tasks(engines, model, threads), survey.rounds)
            table.print_row(
                name,
                threads,
                *engine_cells(engines, timings, lambda timing: milliseconds(timing.seconds)),
                *speed_ups.add_row(name, threads, timings),
                milliseconds(floor),
                f"{floor / timings[0].seconds:.0%}",
                f"{timings[0].error:.1e}",
            )
            check_answers(timings)
    print_means(speed_ups.columns, survey.thread_counts)
    if survey.chart and (figures := speed_ups.columns["Speed-up"]):
        import_module("bench.chart").write_chart(figures, survey.chart)  # Matplotlib is slow to import.
