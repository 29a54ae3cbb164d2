"""Whole models agree with ONNX Runtime. Slow: the first run downloads or exports each of them."""

import pytest
import weftnn

from bench.accuracy import TOLERANCE, relative_error
from bench.engines import load_onnxruntime
from bench.inputs import sentence_inputs
from bench.models import MODELS

THREADS = 2

# Both ends, and each side of the vector and tile widths.
BATCHED_LENGTHS = (1, 2, 3, 7, 15, 16, 17, 31, 33, 63, 64, 65, 100, 127, 128, 129, 200, 255, 256)


def load_both(model):
    """Loads the model once into each engine, and returns a function from inputs to the error between the two."""
    graph = weftnn.load(model.path(), threads=THREADS)
    oracle = load_onnxruntime(model.path(), 1, model.inputs())
    return lambda inputs: relative_error(list(graph.run(inputs).values()), list(oracle(inputs)))


@pytest.fixture(scope="module")
def minilm_error():
    return load_both(MODELS["minilm-128"])


@pytest.mark.parametrize(
    ("batch", "lengths"), [(1, range(1, 257)), (8, BATCHED_LENGTHS)], ids=["one sentence", "eight padded sentences"]
)
def test_one_load_of_minilm_serves_every_length(minilm_error, batch, lengths):
    errors = {length: minilm_error(sentence_inputs(length, batch)) for length in lengths}
    assert {length: error for length, error in errors.items() if error > TOLERANCE} == {}


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if not model.tokens])
def test_one_load_serves_each_batch_size(name):
    model = MODELS[name]
    error = load_both(model)
    for batch in (1, 3):
        assert error(model.inputs(batch)) <= TOLERANCE, f"batch {batch}"
