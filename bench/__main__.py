"""Times weftnn side by side with ONNX Runtime, OpenVINO and LiteRT, and checks every timed answer."""

import argparse
import os
import signal
import sys
from pathlib import Path

from bench.engines import OPENVINO, PEERS, SUBJECTS, WEFTNN
from bench.machine import COMMAND
from bench.measures import layout, lengths, speed, start
from bench.models import DEFAULT_MODELS, MODELS, Model
from bench.survey import Survey

MEASURES = {"speed": speed, "start": start, "layout": layout, "lengths": lengths}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="measures:\n" + "\n".join(f"  {name:9}{module.__doc__}" for name, module in MEASURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help=f"an ONNX file, or one of {', '.join(MODELS)} (default: {' '.join(DEFAULT_MODELS)})",
    )
    parser.add_argument("--all", action="store_true", help="time every named model")
    parser.add_argument("--measure", choices=MEASURES, default="speed", help="see below (default: speed)")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="default: 1 2")
    parser.add_argument("--rounds", type=int, metavar="N", help="rounded up to a multiple of the number of engines")
    parser.add_argument("--subject", choices=SUBJECTS, default=WEFTNN.name, help="a peer tests the method")
    parser.add_argument("--isa", choices=["avx2"], help="limit weftnn and OpenVINO to it, and drop the other peers")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups of --measure speed")
    arguments = parser.parse_args()

    if arguments.measure in ("layout", "lengths") and (arguments.all or arguments.models):
        parser.error(f"--measure {arguments.measure} has its own models")
    arguments.models = [*MODELS, *arguments.models] if arguments.all else arguments.models or DEFAULT_MODELS
    for name in arguments.models:
        if name not in MODELS and not Path(name).is_file():
            parser.error(f"{name} is neither a file nor one of {', '.join(MODELS)}")
    if min(arguments.threads) < 1:
        parser.error("--threads must be at least 1")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.chart and arguments.measure != "speed":
        parser.error("--chart goes only with --measure speed")
    if arguments.chart and (arguments.chart.suffix != ".svg" or not arguments.chart.parent.is_dir()):
        parser.error("--chart must name an .svg file in a folder that exists")
    if not COMMAND.exists():
        parser.error(f"{COMMAND} is missing; `make bench` builds it")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if arguments.isa:
        # The workers inherit these. OpenVINO gives some products to MLAS, which ignores the limit.
        os.environ.update(WEFTNN_ISA=arguments.isa, ONEDNN_MAX_CPU_ISA=arguments.isa.upper())
    survey = Survey(
        models={name: MODELS.get(name) or Model(Path(name)) for name in arguments.models},
        thread_counts=list(dict.fromkeys(arguments.threads)),
        subject=SUBJECTS[arguments.subject],
        peers=(OPENVINO,) if arguments.isa else PEERS,
        rounds=arguments.rounds,
        chart=arguments.chart,
    )
    MEASURES[arguments.measure].measure(survey)
    for failure in survey.failures:
        print(f"error: {failure}", file=sys.stderr)
    return 1 if survey.failures else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinds, and so ends the workers.
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
