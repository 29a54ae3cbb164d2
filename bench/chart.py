"""Draws the speed-ups as an SVG bar chart."""

from pathlib import Path

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from bench.report import Figures, thread_count

_INK = "#7d8590"  # Readable on light and dark pages, which show through.
_STYLE = {
    "axes.prop_cycle": cycler(color=["#3b82f6", "#e08a1e", "#2da44e", "#a371f7"]),
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "weftnn",  # The same figures give the same file.
    "text.parse_math": False,  # A file's name may hold dollar signs.
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], _INK),
}


def write_chart(speed_ups: Figures, destination: Path) -> None:
    models = list(dict.fromkeys(model for model, _ in speed_ups))
    thread_counts = sorted({threads for _, threads in speed_ups})
    height = 0.8 / len(thread_counts)
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(7.5, 0.9 + 0.2 * len(models) * len(thread_counts)), layout="constrained")
        axes = figure.subplots()
        for index, threads in enumerate(thread_counts):
            rows = {models.index(model): value for (model, n), value in speed_ups.items() if n == threads}
            places = [row - 0.4 + (index + 0.5) * height for row in rows]
            bars = axes.barh(places, list(rows.values()), 0.9 * height, label=thread_count(threads))
            axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
        axes.axvline(1, color=_INK, linewidth=1, linestyle="--")
        axes.set_yticks(range(len(models)), models)
        axes.set(xlabel="Speed-up over the fastest peer", ylim=(len(models) - 0.5, -0.5))
        axes.margins(x=0.08)
        axes.tick_params(left=False)
        axes.spines[["left", "right", "top"]].set_visible(False)
        figure.legend(loc="outside upper right", ncols=len(thread_counts), frameon=False)
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(destination, format="svg", transparent=True, metadata=metadata)
