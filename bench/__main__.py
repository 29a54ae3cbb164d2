"""Times weftnn side by side with ONNX Runtime and OpenVINO, and checks every timed answer."""

import argparse
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.accuracy import REDUCED_TOLERANCE, TOLERANCE
from bench.comparison import compare
from bench.cost import count_cost
from bench.engines import ENGINES, REDUCED, load_onnxruntime
from bench.machine import COMMAND, Limits, measure_limits
from bench.models import DEFAULT_MODELS, MODELS, Model
from bench.report import Table, print_setting
from bench.worker import EngineError, Task


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help=f"an ONNX file, or one of {', '.join(MODELS)} (default: {' '.join(DEFAULT_MODELS)})",
    )
    parser.add_argument("--all", action="store_true", help="time every named model")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="default: 1 2")
    parser.add_argument("--subject", choices=ENGINES, default="weftnn", help="a peer tests the method")
    arguments = parser.parse_args()

    arguments.models = [*MODELS, *arguments.models] if arguments.all else arguments.models or DEFAULT_MODELS
    for name in arguments.models:
        if name not in MODELS and not Path(name).is_file():
            parser.error(f"{name} is neither a file nor one of {', '.join(MODELS)}")
    if min(arguments.threads) < 1:
        parser.error("--threads must be at least 1")
    if not COMMAND.exists():
        parser.error(f"{COMMAND} is missing; `make bench` builds it")
    return arguments


def time_model(name: str, model: Model, subject: str, limits: dict[int, Limits], table: Table) -> Iterator[str]:
    """Prints a row for each thread count, and yields whatever went wrong."""
    path = model.path()
    try:
        inputs = model.inputs()
        expected = list(load_onnxruntime(path, 1, inputs)(inputs))
        cost = count_cost(path, inputs)
    except Exception as error:  # ONNX's and ONNX Runtime's errors have no narrower base.
        yield f"{name}: no reference answer: {error}"
        return
    for threads, limit in limits.items():
        try:
            comparison = compare(subject, Task(path, threads, inputs, expected))
        except EngineError as error:
            yield f"{name}, threads={threads}: {error}"
            continue
        table.print_row(name, threads, comparison, limit.floor_seconds(cost))
        for timing in comparison.timings:
            allowed = REDUCED_TOLERANCE if timing.engine == REDUCED else TOLERANCE
            if timing.error > allowed:
                yield (
                    f"{name}, threads={threads}: {timing.engine} gave a wrong answer "
                    f"(relative L2 error {timing.error:.1e}, allowed {allowed:.0e})"
                )


def main() -> int:
    arguments = parse_arguments()
    models = {name: MODELS.get(name) or Model(Path(name)) for name in arguments.models}
    for model in models.values():
        model.path()  # Now, so that no exporter's chatter lands in the table.
    limits = {threads: measure_limits(threads) for threads in arguments.threads}

    print_setting(arguments.subject, limits)
    table = Table(arguments.subject, models)
    table.print_heading()
    failures: list[str] = []
    for name, model in models.items():
        failures += time_model(name, model, arguments.subject, limits, table)
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinds, and so ends the workers.
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
