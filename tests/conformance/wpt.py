"""Reads the WebNN test vectors of web-platform-tests, and compares results by their rules."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import weftnn
from numpy.typing import NDArray

Json = Any

ROOT = Path(__file__).resolve().parents[3] / "shared" / "wpt"


def files(kind: str) -> list[Any]:
    """A test parameter for each file of `kind`, or one that says why there are none."""
    if not ROOT.is_dir():
        return [pytest.param(None, id="absent", marks=pytest.mark.skip(reason=f"there are no test vectors in {ROOT}"))]
    paths = sorted((ROOT / kind).glob("*.json"))
    assert paths, f"{ROOT / kind} holds no test vectors"
    return [pytest.param(path, id=path.stem) for path in paths]


def check_cases(path: Path, check: Callable[[Json], None]) -> None:
    """Runs every case of a file, then fails with a line for each that raised."""
    cases = json.loads(path.read_bytes())
    failures = []
    for case in cases:
        try:
            check(case)
        except Exception as error:
            failures.append(f"{case['name']}: {type(error).__name__}: {error}")
    if failures:
        pytest.fail("\n".join([f"{len(failures)} of {len(cases)} cases failed", *failures]), pytrace=False)


def snake_case(name: str) -> str:
    return re.sub("[A-Z]+", lambda capitals: "_" + capitals[0].lower(), name.replace("NaN", "Nan"))


def elements(tensor: Json, dtype: str | None = None) -> NDArray[Any]:
    data = tensor["data"]
    parse = float if tensor["dataType"].startswith("float") else int
    with np.errstate(over="ignore"):
        if isinstance(data, list):
            return np.array([parse(item) for item in data], dtype or tensor["dataType"]).reshape(tensor["shape"])
        return np.full(tensor["shape"], parse(data), dtype or tensor["dataType"])


def call(builder: weftnn.GraphBuilder, operator: Json, operands: dict[str, weftnn.Operand]) -> list[weftnn.Operand]:
    def decode(argument: Json) -> Any:
        match argument:
            case {"operand": name}:
                return operands[name]
            case {"number": text}:
                return float(text)
            case {"bigint": text}:
                return int(text)
            case {"dataType": dtype, "shape": shape}:
                return {"dtype": dtype, "shape": shape}
            case dict():
                return {snake_case(key): decode(value) for key, value in argument.items()}
            case list():
                return [decode(item) for item in argument]
        return argument

    arguments = decode(operator["arguments"])
    options = arguments.pop() if isinstance(arguments[-1], dict) else {}
    results = getattr(builder, snake_case(operator["name"]))(*arguments, **options)
    return results if isinstance(results, list) else [results]


def draft(
    case: Json, context: weftnn.Context, all_constant: bool = False
) -> tuple[weftnn.GraphBuilder, dict[str, weftnn.Operand], dict[str, NDArray[Any]]]:
    """A case's graph, ready to be built or saved: the builder, its outputs, and the values of its inputs."""
    builder = weftnn.GraphBuilder(context)
    operands, feeds = {}, {}
    for name, tensor in case["inputs"].items():
        if all_constant or tensor["constant"]:
            operands[name] = builder.constant(elements(tensor))
        else:
            operands[name] = builder.input(name, tensor["dataType"], tensor["shape"])
            feeds[name] = elements(tensor)
    for operator in case["operators"]:
        operands.update(zip(operator["outputs"], call(builder, operator, operands), strict=True))
    for name, expected in case["expected"].items():
        described = (operands[name].data_type, list(operands[name].shape))
        assert described == (expected["dataType"], expected["shape"]), f"the operand {name} is {described}"
    return builder, {name: operands[name] for name in case["expected"]}, feeds


def ordinals(values: NDArray[Any]) -> NDArray[np.int64]:
    """Each float's place among those of its type, counted from zero."""
    magnitudes = np.abs(values).view(f"u{values.itemsize}").astype(np.int64)
    return np.where(np.signbit(values), -magnitudes, magnitudes)


def distances(actual: NDArray[Any], expected: Json, metric: str) -> NDArray[Any]:
    """How far each element is from the expected one, in row-major order."""
    actual = actual.ravel()
    wanted = elements(expected, "float64" if metric == "ATOL" else None).ravel()
    if metric == "ATOL":
        with np.errstate(invalid="ignore"):
            apart = np.where(actual == wanted, 0, np.abs(actual.astype(np.float64) - wanted))
    elif actual.dtype.kind == "f":
        apart = np.abs(ordinals(actual) - ordinals(wanted))
    else:
        # The difference of any two 64-bit integers fits uint64, where the subtraction wraps round to it.
        return np.maximum(actual, wanted).astype(np.uint64) - np.minimum(actual, wanted).astype(np.uint64)
    return np.select([np.isnan(actual) & np.isnan(wanted), np.isnan(actual) | np.isnan(wanted)], [0, np.inf], apart)


def check_results(case: Json, outputs: dict[str, NDArray[Any]]) -> None:
    """Raises unless each output is within the case's tolerance."""
    metric, tolerance = case["tolerance"]["metric"], case["tolerance"]["value"]
    for name, expected in case["expected"].items():
        actual = outputs[name]
        if (actual.dtype.name, list(actual.shape)) != (expected["dataType"], expected["shape"]):
            raise AssertionError(f"{name} is {actual.dtype}{list(actual.shape)}")
        apart = distances(actual, expected, metric)
        worst = apart.argmax()
        if not apart[worst] <= tolerance:
            raise AssertionError(
                f"element {worst} of {name} is {actual.flat[worst]!s}, not {elements(expected).flat[worst]!s}: "
                f"{apart[worst]} {metric} away, where {tolerance} is allowed"
            )
