"""Times weftnn side by side with other inference engines. Run it as `python -m bench`."""

import os
import sys
from pathlib import Path

BUILD_DIRECTORY = Path(__file__).resolve().parents[1] / "build"

# ONNX Runtime and OpenVINO report their use over the network as soon as they are imported, unless this comes first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Fails the import; OpenVINO does without.
