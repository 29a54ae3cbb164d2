"""What the `command` fixture's results must look like."""

import re


def output_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def message_of(result, status=1):
    """The one line that a failure prints."""
    assert result.returncode == status
    assert re.fullmatch(r"weftnn: .+\n", result.stderr)
    return result.stderr
