"""Makes seeded inputs for models."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray

Tensors: TypeAlias = dict[str, NDArray[Any]]

# From BERT's uncased vocabulary, whose words follow the special and unused entries.
_PAD, _CLS, _SEP = 0, 101, 102
_WORDS = range(1000, 30522)


def random_inputs(path: Path, batch: int = 1) -> Tensors:
    """Fills each input that the file declares. An open first dimension becomes `batch`, and any other becomes 1."""
    graph = onnx.load(path, load_external_data=False).graph
    weights = {initializer.name for initializer in graph.initializer}
    rng = np.random.default_rng(0)
    inputs: Tensors = {}
    for declared in graph.input:
        if declared.name in weights:
            continue
        tensor = declared.type.tensor_type
        shape = [dim.dim_value or (batch if axis == 0 else 1) for axis, dim in enumerate(tensor.shape.dim)]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        # Ones are valid as indices, lengths and masks alike.
        values = rng.standard_normal(shape) if np.issubdtype(dtype, np.floating) else np.ones(shape)
        inputs[declared.name] = values.astype(dtype)
    return inputs


def sentence_inputs(length: int, batch: int = 1) -> Tensors:
    """Makes what a BERT tokenizer would: one sentence of `length` tokens, and the others padded to it."""
    rng = np.random.default_rng([length, batch])
    lengths = np.array([length, *rng.integers(1, length, batch - 1, endpoint=True)])
    mask = np.arange(length) < lengths[:, np.newaxis]
    ids = np.where(mask, rng.integers(_WORDS.start, _WORDS.stop, mask.shape), _PAD)
    ids[np.arange(batch), lengths - 1] = _SEP
    ids[:, 0] = _CLS
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": np.zeros_like(ids)}
