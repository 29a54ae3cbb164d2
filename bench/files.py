"""Makes files on first use."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

Writer: TypeAlias = Callable[[Path], object]


def make_once(path: Path, write: Writer) -> None:
    """Writes a file or folder unless it exists. An interrupted attempt leaves nothing under its name."""
    if path.exists():
        return
    print(f"Making {path.name}", file=sys.stderr)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        draft = Path(directory, path.name)
        write(draft)
        draft.replace(path)
