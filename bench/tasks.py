"""Sets each engine the same problem, in the form that it takes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench.accuracy import Answer
from bench.engines import LITERT, Engine, Runner, load_onnxruntime
from bench.inputs import Tensors
from bench.models import Model


@dataclass(frozen=True)
class Task:
    """What an engine is given, and the answer that it should reach."""

    engine: Engine
    path: Path
    threads: int
    inputs: Tensors
    expected: Answer

    def load(self) -> Runner:
        return self.engine.load(self.path, self.threads, self.inputs)


def set_tasks(engines: Iterable[Engine], model: Model, threads: int) -> list[Task]:
    """Leaves out LiteRT if the model has no file for it."""
    path, inputs = model.path(), model.inputs()
    expected = list(load_onnxruntime(path, 1, inputs)(inputs))
    tasks = []
    for engine in engines:
        task = Task(engine, path, threads, inputs, expected)
        if engine != LITERT:
            tasks.append(task)
        elif tflite := model.tflite():
            channels_last = {name: np.ascontiguousarray(np.moveaxis(value, 1, -1)) for name, value in inputs.items()}
            tasks.append(replace(task, path=tflite, inputs=channels_last))
    return tasks
