"""The same network built in NCHW and in NHWC."""

import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from bench.built_networks import AXES, IMAGE_SHAPE, NETWORKS, save_network
from bench.bursts import time_bursts
from bench.engines import load_weftnn
from bench.report import Table, milliseconds, print_versions
from bench.survey import Survey, check_answers
from bench.tasks import Task


def measure(survey: Survey) -> None:
    print_versions([survey.subject])
    table = Table(["Network", "Threads", "NCHW, ms", "NHWC, ms", "NCHW / NHWC", "Relative difference"], NETWORKS)
    for name, threads in product(NETWORKS, survey.thread_counts):
        with survey.row(name, threads), tempfile.TemporaryDirectory() as folder:
            nchw, nhwc = time_bursts(_set_tasks(survey, name, threads, Path(folder)), survey.rounds)
            times = milliseconds(nchw.seconds), milliseconds(nhwc.seconds)
            table.print_row(name, threads, *times, f"{nhwc.speed_up([nchw]):.3f}", f"{nhwc.error:.1e}")
            check_answers([nchw, nhwc])


def _set_tasks(survey: Survey, network: str, threads: int, folder: Path) -> list[Task]:
    """Each takes the image in its own layout, and should reach the first one's answer."""
    image = np.random.default_rng(0).standard_normal(IMAGE_SHAPE, np.float32)
    tasks: list[Task] = []
    for layout, axes in AXES.items():
        path = folder / f"{layout}.webnn"
        save_network(network, layout, path)
        inputs = {"image": np.ascontiguousarray(image.transpose(axes))}
        expected = tasks[0].expected if tasks else list(load_weftnn(path, 1, inputs)(inputs))
        tasks.append(Task(replace(survey.subject, name=layout), path, threads, inputs, expected))
    return tasks
