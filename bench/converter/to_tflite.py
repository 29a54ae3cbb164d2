"""Converts an ONNX file for LiteRT at fixed shapes. It runs in the converter's own environment, in a scratch folder.

Usage: python to_tflite.py SOURCE DESTINATION '{"input": [1, 3, 224, 224]}'
"""

import json
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnx2tf
import onnxsim
import tensorflow as tf
from numpy.typing import NDArray

# An operator, the constants that follow its first input, and its attributes.
Step: TypeAlias = tuple[str, list[NDArray[Any]], dict[str, Any]]


def respell(node: onnx.NodeProto, follows_relu: bool) -> list[Step]:
    """Spells a node as TensorFlow's own networks do, if it would otherwise become an operator that XNNPACK lacks."""
    options = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    if node.op_type == "HardSigmoid":  # Through ReLU6, and not RELU_0_TO_1.
        alpha, beta = options.get("alpha", 0.2), options.get("beta", 0.5)
        steps = [("Mul", [6 * alpha]), ("Add", [6 * beta]), ("Clip", [0.0, 6.0]), ("Mul", [1 / 6])]
        return [(operator, [np.array(n, np.float32) for n in numbers], {}) for operator, numbers in steps]
    if node.op_type == "MaxPool" and follows_relu and any(options.get("pads", [])):  # Through zeros, and not PADV2.
        top, left, bottom, right = options.pop("pads")
        return [("Pad", [np.array([0, 0, top, left, 0, 0, bottom, right], np.int64)], {}), ("MaxPool", [], options)]
    return []


def respell_all(graph: onnx.GraphProto) -> None:
    rectified = {node.output[0] for node in graph.node if node.op_type == "Relu"}
    nodes = []
    for node in graph.node:
        steps = respell(node, follows_relu=not rectified.isdisjoint(node.input))
        if not steps:
            nodes.append(node)
            continue
        value = node.input[0]
        for index, (operator, constants, options) in enumerate(steps):
            name = f"{node.output[0]}_step{index}"
            tensors = [onnx.numpy_helper.from_array(array, f"{name}_{i}") for i, array in enumerate(constants)]
            graph.initializer.extend(tensors)
            nodes.append(onnx.helper.make_node(operator, [value, *(t.name for t in tensors)], [name], name, **options))
            value = name
        nodes[-1].output[0] = node.output[0]
    del graph.node[:]
    graph.node.extend(nodes)


def main(source: str, destination: str, shapes: str) -> None:
    # Simplified first and only here, since that would fold the zeros back into the pooling.
    model, _ = onnxsim.simplify(source, overwrite_input_shapes=json.loads(shapes))
    respell_all(model.graph)
    onnx.save(onnx.shape_inference.infer_shapes(model), "model.onnx")
    # onnx2tf would download sample images if they weren't here.
    images = np.random.default_rng(0).random((20, 128, 128, 3), np.float32)
    np.save("calibration_image_sample_data_20x128x128x3_float32.npy", images)
    network = onnx2tf.convert(
        "model.onnx",
        not_use_onnxsim=True,
        disable_model_save=True,
        disable_strict_mode=True,  # Its checks take minutes, and the benchmark checks every answer.
        non_verbose=True,
    )
    Path(destination).write_bytes(tf.lite.TFLiteConverter.from_keras_model(network).convert())


if __name__ == "__main__":
    main(*sys.argv[1:])
