"""The table of benchmark models. Each file is made on first use and kept in build/models."""

import shutil
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from bench import BUILD_DIRECTORY
from bench.converter import convert
from bench.files import Writer, make_once
from bench.inputs import Tensors, random_inputs, sentence_inputs


@dataclass(frozen=True)
class Model:
    """An ONNX file and the inputs to run it on."""

    file: Path
    write: Writer | None = None
    tokens: int | None = None  # The sentence length, for a text encoder.
    converts: bool = False  # Whether it converts to a file that LiteRT gives to XNNPACK whole.

    def path(self) -> Path:
        """Returns the file, making it if need be."""
        if self.write:
            make_once(self.file, self.write)
        return self.file

    def tflite(self) -> Path | None:
        """Returns the same model for LiteRT, making it if need be."""
        if not self.converts:
            return None
        path = self.file.with_suffix(".tflite")
        make_once(path, lambda draft: convert(self.path(), self.inputs(), draft))
        return path

    def inputs(self, batch: int = 1) -> Tensors:
        return sentence_inputs(self.tokens, batch) if self.tokens else random_inputs(self.path(), batch)


def _file(name: str) -> Path:
    return BUILD_DIRECTORY / "models" / f"{name}.onnx"


def _networks() -> ModuleType:
    """Imports PyTorch, which takes seconds, only when a file is missing."""
    return import_module("bench.networks")


def _trained(repository: str) -> Writer:
    return lambda destination: _networks().export_trained(repository, destination)


def _seeded(architecture: str) -> Writer:
    return lambda destination: _networks().export_seeded(architecture, destination)


def _mlp(*widths: int) -> Writer:
    return lambda destination: _networks().export_mlp(widths, destination)


def exported(repository: str, task: str) -> Path:
    """Returns the folder of ONNX files that Optimum makes of a Hugging Face model, as its users would make them."""
    folder = BUILD_DIRECTORY / "models" / repository.replace("/", "--")
    make_once(
        folder,
        lambda draft: import_module("optimum.exporters.onnx").main_export(repository, draft, task, do_validation=False),
    )
    return folder


def _download_minilm(destination: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), destination)


def _copy_whisper_encoder(destination: Path) -> None:
    import onnx

    model = onnx.load(exported("openai/whisper-tiny", "automatic-speech-recognition-with-past") / "encoder_model.onnx")
    for dimension, size in zip(model.graph.input[0].type.tensor_type.shape.dim[1:], (80, 3000), strict=True):
        dimension.dim_value = size
    onnx.save(model, destination)


MODELS = {
    "resnet18": Model(_file("resnet18"), _trained("timm/resnet18.a1_in1k"), converts=True),
    "resnet50": Model(_file("resnet50"), _trained("timm/resnet50.a1_in1k"), converts=True),
    "squeezenet1.1": Model(_file("squeezenet1.1"), _seeded("squeezenet1_1"), converts=True),
    "mobilenetv2": Model(_file("mobilenetv2"), _seeded("mobilenet_v2"), converts=True),
    "mobilenetv3-small": Model(_file("mobilenetv3-small"), _seeded("mobilenet_v3_small"), converts=True),
    "efficientnet-b0": Model(_file("efficientnet-b0"), _seeded("efficientnet_b0"), converts=True),
    "minilm-16": Model(_file("minilm"), _download_minilm, tokens=16),
    "minilm-128": Model(_file("minilm"), _download_minilm, tokens=128),
    "whisper-encoder": Model(_file("whisper-encoder"), _copy_whisper_encoder),
    "gru": Model(_file("gru"), lambda destination: _networks().export_gru(161, 400, 100, destination)),
    "mlp": Model(_file("mlp"), _mlp(32, 64, 64, 4), converts=True),
    "resize": Model(_file("resize"), lambda destination: _networks().export_preprocessing(720, 1280, 640, destination)),
}

DEFAULT_MODELS = ("resnet50", "mobilenetv2", "minilm-128")
# These are unlike the large networks and can flatter a mean, so every mean is also given without them.
OUTLIERS = ("gru", "mlp", "resize")
