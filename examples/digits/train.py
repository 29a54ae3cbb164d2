"""Trains a small network on digits that it draws itself, and writes digits.onnx and seven.npy beside this file.

Needs numpy, onnx, onnxscript and torch.
"""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import nn

Images: TypeAlias = NDArray[np.float32]

SIDE = 16
STEPS = 800
BATCH = 64

# Each digit is one pen stroke through these points, given as x and y on a grid 5 wide and 9 high.
STROKES = (
    "20 01 07 28 47 41 20",
    "12 20 28",
    "01 20 41 43 08 48",
    "01 20 42 24 46 28 07",
    "38 30 05 45",
    "40 00 04 34 46 38 08",
    "30 03 07 28 47 45 24 05",
    "00 40 18",
    "20 02 46 28 06 42 20",
    "43 24 03 01 20 41 45 18",
)


def draw(digit: int, rng: np.random.Generator) -> Images:
    """Draws white on black, with a random wobble, slant, size, position, pen width and noise."""
    points = np.array([[int(x), int(y)] for x, y in map(tuple, STROKES[digit].split())]) - np.array([2.0, 4.0])
    points += rng.normal(0, 0.25, points.shape)
    points = points @ (np.diag([1.6, 1.35]) + rng.normal(0, 0.15, (2, 2))) + rng.normal((SIDE - 1) / 2, 0.8, 2)

    # A pixel's ink falls off with its distance from the nearest segment.
    starts, spans = points[:-1], np.diff(points, axis=0)
    offsets = np.indices((SIDE, SIDE)).T[:, :, np.newaxis] - starts
    along = np.clip((offsets * spans).sum(-1) / (spans * spans).sum(-1), 0, 1)
    distance = np.linalg.norm(offsets - along[..., np.newaxis] * spans, axis=-1).min(-1)
    ink = np.clip(rng.uniform(1.0, 1.6) - distance, 0, 1) + rng.normal(0, 0.08, distance.shape)
    return np.asarray(ink.clip(0, 1), np.float32).reshape(1, SIDE, SIDE)


def draw_batch(count: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    digits = rng.integers(len(STROKES), size=count)
    return torch.from_numpy(np.stack([draw(digit, rng) for digit in digits])), torch.from_numpy(digits)


def train(rng: np.random.Generator) -> nn.Module:
    network = nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        nn.Flatten(),
        nn.Linear(32 * (SIDE // 4) ** 2, len(STROKES)),
    )
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=STEPS)
    for _ in range(STEPS):
        images, digits = draw_batch(BATCH, rng)
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(network(images), digits))
        optimizer.step()
        schedule.step()
    return network.append(nn.Softmax(dim=1)).eval()


def export(network: nn.Module, path: Path) -> None:
    torch.onnx.export(
        network,
        (torch.zeros(2, 1, SIDE, SIDE),),
        path,
        input_names=["image"],
        output_names=["probabilities"],
        dynamic_shapes=({0: "batch"},),
        opset_version=18,
        external_data=False,
        verbose=False,
    )
    # The exporter's notes hold stack traces, with the paths of whoever ran it.
    model = onnx.load(path)
    graph = model.graph
    parts: list[Any] = [graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    onnx.save(model, path)


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # The order of the sums, and so the weights, would depend on the core count.
    rng = np.random.default_rng(0)
    network = train(rng)

    images, digits = draw_batch(2000, rng)
    print(f"Accuracy on {len(digits)} unseen digits: {(network(images).argmax(1) == digits).float().mean():.1%}")

    directory = Path(__file__).parent
    export(network, directory / "digits.onnx")
    np.save(directory / "seven.npy", draw(7, rng)[np.newaxis])


if __name__ == "__main__":
    main()
