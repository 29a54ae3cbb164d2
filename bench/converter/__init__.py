"""Converts ONNX files for LiteRT, with onnx2tf in a virtual environment of its own that is made on first use."""

import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from bench import BUILD_DIRECTORY
from bench.files import make_once
from bench.inputs import Tensors

_HERE = Path(__file__).parent
_ENVIRONMENT = (BUILD_DIRECTORY / "converter").resolve()  # venv refuses a link.
_PYTHON = _ENVIRONMENT / "bin" / "python"


def convert(source: Path, example: Tensors, destination: Path) -> None:
    """Keeps the weights, fixes the shapes to the example's, and moves the inputs' channels last."""
    make_once(_ENVIRONMENT / "converter.installed", _install)
    shapes = json.dumps({name: value.shape for name, value in example.items()})
    with tempfile.TemporaryDirectory() as scratch:
        command: list[Path | str] = [_PYTHON, _HERE / "to_tflite.py", source, destination, shapes]
        subprocess.run(command, cwd=scratch, stdout=sys.stderr, check=True)
    _check_delegation(source, destination)


def _check_delegation(source: Path, tflite: Path) -> None:
    """LiteRT would quietly run what XNNPACK refuses on its own slower kernels."""
    from ai_edge_litert.compiled_model import CompiledModel

    if not CompiledModel.from_file(str(tflite)).is_fully_accelerated():
        raise RuntimeError(f"XNNPACK does not take the whole of {source.name} as converted")


def _install(stamp: Path) -> None:
    venv.create(_ENVIRONMENT, symlinks=True, with_pip=True)
    options = ["--quiet", "--disable-pip-version-check", "-r", str(_HERE / "requirements.txt")]
    subprocess.run([str(_PYTHON), "-m", "pip", "install", *options], check=True)
    stamp.touch()
