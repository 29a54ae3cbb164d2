"""Runs a model in weftnn and in ONNX Runtime side by side."""

import numpy as np
import weftnn

from bench.accuracy import TOLERANCE, relative_error
from bench.engines import load_onnxruntime


class Pair:
    """One load in each engine. Calling it checks that they agree, and returns weftnn's outputs."""

    def __init__(self, path):
        self.graph = weftnn.load(path, threads=2)
        self.oracle = load_onnxruntime(path, 1, {})
        self.name = f"{path.parent.name}/{path.name}"

    def __call__(self, **offered):
        inputs = {port.name: offered[port.name] for port in self.graph.inputs}
        outputs = self.graph.run(inputs)
        error = relative_error(list(outputs.values()), list(self.oracle(inputs)))
        print(f"{self.name} on {next(iter(inputs.values())).shape}: {error:.1e}")
        assert error <= TOLERANCE
        return outputs

    def empty_past(self, batch):
        return {
            port.name: np.zeros((batch, port.shape[1], 0, port.shape[3]), port.dtype)
            for port in self.graph.inputs
            if port.name.startswith("past_key_values")
        }


def next_past(past, outputs):
    """A merged decoder gives the encoder's keys and values only on its first step, and empty tensors afterwards."""
    return past | {name.replace("present", "past_key_values"): value for name, value in outputs.items() if value.size}
