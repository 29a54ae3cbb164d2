"""Collects the subjects' speed-ups over the peers, as columns of a table."""

from collections.abc import Sequence

from bench.comparison import Sample, Timing
from bench.engines import LITERT, Engine
from bench.report import Figures


class SpeedUps:
    """Each subject has a column against all the peers, and one against those that read the ONNX file itself."""

    def __init__(self, headings: Sequence[str], peers: Sequence[Engine]) -> None:
        """Takes a heading for each subject."""
        self._subjects = len(headings)
        self._rivals = {"": list(peers)}
        if LITERT in peers:
            self._rivals[" (ONNX peers)"] = [peer for peer in peers if peer != LITERT]
        self.columns: dict[str, Figures] = {heading + suffix: {} for heading in headings for suffix in self._rivals}

    def add_row(self, model: str, threads: int, timings: Sequence[Timing[Sample]]) -> list[str]:
        """Takes the subjects' timings followed by the peers', and returns the row's cells."""
        subjects, peers = timings[: self._subjects], timings[self._subjects :]
        figures = [
            subject.speed_up(peer for peer in peers if peer.engine in rivals)
            for subject in subjects
            for rivals in self._rivals.values()
        ]
        for column, figure in zip(self.columns.values(), figures, strict=True):
            column[model, threads] = figure
        return [f"{figure:.2f}" for figure in figures]
