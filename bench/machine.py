"""Describes the machine: its processor, and how fast it can compute and read."""

import json
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import BUILD_DIRECTORY
from bench.cost import Cost

COMMAND = BUILD_DIRECTORY / "release" / "weftnn"


@dataclass(frozen=True)
class Limits:
    instruction_set: str
    flops_per_second: float
    bytes_per_second: float

    def floor_seconds(self, cost: Cost) -> float:
        """The time for the direct arithmetic, or to read the data from memory, whichever is longer."""
        return max(cost.flops / self.flops_per_second, cost.bytes / self.bytes_per_second)


def measure_limits(threads: int) -> Limits:
    return Limits(**json.loads(subprocess.check_output([COMMAND, "limits", "--json", "--threads", str(threads)])))


def cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"^model name\s*: (.+)$", cpuinfo.read_text(), re.MULTILINE) if cpuinfo.exists() else None
    return found[1] if found else platform.processor() or platform.machine()
