"""Describes image classifiers once, for weftnn's builder to build in either layout with the same seeded weights."""

import math
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Operand: TypeAlias = Any  # weftnn is imported late, since a peer can be timed without it.

IMAGE_SHAPE = (1, 3, 224, 224)
# Where each layout has the axes of an NCHW image.
AXES = {"nchw": (0, 1, 2, 3), "nhwc": (0, 2, 3, 1)}


class Layers:
    """Layers that hide the layout."""

    def __init__(self, layout: str) -> None:
        self.builder = import_module("weftnn").GraphBuilder()
        self._layout = layout
        self._channel_axis = layout.index("c")
        self._rng = np.random.default_rng(0)

    def image(self) -> Operand:
        return self.builder.input("image", "float32", [IMAGE_SHAPE[axis] for axis in AXES[self._layout]])

    def channels(self, x: Operand) -> int:
        return int(x.shape[self._channel_axis])

    def conv(self, x: Operand, channels: int, size: int, stride: int = 1, groups: int = 1) -> Operand:
        weights = self._weights(channels, self.channels(x) // groups, size, size)
        # As each layout's frameworks store them.
        filter_layout = "oihw" if self._layout == "nchw" else "ohwi" if groups == 1 else "ihwo"
        return self.builder.conv2d(
            x,
            weights.transpose(["oihw".index(axis) for axis in filter_layout]),
            bias=self._weights(1, channels)[0],
            padding=[size // 2] * 4,
            strides=[stride] * 2,
            groups=groups,
            input_layout=self._layout,
            filter_layout=filter_layout,
        )

    def max_pool(self, x: Operand) -> Operand:
        return self.builder.max_pool2d(
            x, window_dimensions=[3, 3], padding=[1] * 4, strides=[2, 2], layout=self._layout
        )

    def concat(self, *parts: Operand) -> Operand:
        return self.builder.concat(parts, self._channel_axis)

    def classify(self, x: Operand) -> Operand:
        features = self.builder.reshape(self.builder.average_pool2d(x, layout=self._layout), [1, self.channels(x)])
        return self.builder.gemm(features, self._weights(1000, self.channels(x)), b_transpose=True)

    def _weights(self, *shape: int) -> Any:
        """Scaled so that the activations neither vanish nor blow up."""
        return self._rng.standard_normal(shape, np.float32) * math.sqrt(1.5 / math.prod(shape[1:]))


def _mobilenet(layers: Layers) -> Operand:
    """MobileNetV2, with a concatenation in its last layer."""

    def relu6(x: Operand) -> Operand:
        return layers.builder.clamp(x, min_value=0, max_value=6)

    x = relu6(layers.conv(layers.image(), 32, 3, stride=2))
    x = layers.conv(relu6(layers.conv(x, 32, 3, groups=32)), 16, 1)
    for channels, blocks, stride in (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1):
        for block in range(blocks):
            wide = 6 * layers.channels(x)
            y = relu6(layers.conv(x, wide, 1))
            y = relu6(layers.conv(y, wide, 3, stride=1 if block else stride, groups=wide))
            y = layers.conv(y, channels, 1)
            x = x + y if block else y
    return layers.classify(layers.concat(x, relu6(layers.conv(x, 960, 1))))


def _resnet(layers: Layers) -> Operand:
    """ResNet-18, whose widening shortcuts concatenate a pooled and a projected half."""
    relu = layers.builder.relu
    x = layers.max_pool(relu(layers.conv(layers.image(), 64, 7, stride=2)))
    for channels in 64, 64, 128, 128, 256, 256, 512, 512:
        widens = channels > layers.channels(x)
        y = layers.conv(relu(layers.conv(x, channels, 3, stride=2 if widens else 1)), channels, 3)
        if widens:
            x = layers.concat(layers.max_pool(x), layers.conv(x, channels // 2, 1, stride=2))
        x = relu(x + y)
    return layers.classify(x)


NETWORKS: dict[str, Callable[[Layers], Operand]] = {"mobilenet-like": _mobilenet, "resnet-like": _resnet}


def save_network(name: str, layout: str, destination: Path) -> None:
    """Takes a .webnn path: that format, unlike ONNX, keeps the layouts as they were given."""
    layers = Layers(layout)
    layers.builder.save({"scores": NETWORKS[name](layers)}, destination)
