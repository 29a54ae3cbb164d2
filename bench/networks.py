"""Builds PyTorch networks and exports them to ONNX."""

from pathlib import Path

import timm
import torch
import torchvision

IMAGE_SHAPE = (3, 224, 224)


def export_trained(repository: str, destination: Path) -> None:
    """Exports a timm image classifier with its published weights."""
    _export(timm.create_model(f"hf-hub:{repository}", pretrained=True), IMAGE_SHAPE, destination)


def export_seeded(architecture: str, destination: Path) -> None:
    """Exports a torchvision image classifier with seeded weights."""
    torch.manual_seed(0)
    network = torchvision.models.get_model(architecture)
    _settle_batch_norm(network)
    _export(network, IMAGE_SHAPE, destination)


def export_mlp(widths: tuple[int, ...], destination: Path) -> None:
    """Exports a multi-layer perceptron with seeded weights and ReLU between its layers."""
    torch.manual_seed(0)
    _export(torchvision.ops.MLP(widths[0], list(widths[1:])), widths[:1], destination)


def export_gru(features: int, width: int, steps: int, destination: Path) -> None:
    """Exports two GRU layers with seeded weights."""

    class Recurrent(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.layers = torch.nn.GRU(features, width, num_layers=2, batch_first=True)

        def forward(self, sequence: torch.Tensor) -> torch.Tensor:
            return self.layers(sequence)[0]

    torch.manual_seed(0)
    # The newer exporter may unroll the steps, which would hide the layers from every engine.
    names = {"input_names": ["input"], "output_names": ["output"], "dynamic_axes": {"input": {0: "batch"}}}
    torch.onnx.export(Recurrent().eval(), (torch.zeros(1, steps, features),), destination, dynamo=False, **names)


def export_preprocessing(height: int, width: int, side: int, destination: Path) -> None:
    """Exports what prepares a video frame for a detector: NHWC to NCHW, a bilinear resize, and normalisation."""

    class Preprocessing(torch.nn.Module):  # type: ignore[misc]
        def forward(self, frames: torch.Tensor) -> torch.Tensor:
            resized = torch.nn.functional.interpolate(frames.permute(0, 3, 1, 2), (side, side), mode="bilinear")
            mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
            return (resized - mean) / deviation

    _export(Preprocessing(), (height, width, 3), destination)


def _settle_batch_norm(network: torch.nn.Module) -> None:
    """Takes the statistics from one pass. With the initial ones the activations vanish, and any answer looks right."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(torch.randn(8, *IMAGE_SHAPE))


def _export(network: torch.nn.Module, sample_shape: tuple[int, ...], destination: Path) -> None:
    example = torch.zeros(2, *sample_shape)  # The exporter would take a batch of 1 for a constant.
    torch.onnx.export(
        network.eval(),
        (example,),
        destination,
        input_names=["input"],
        output_names=["output"],
        dynamic_shapes=({0: "batch"},),
        external_data=False,
        verbose=False,
    )
