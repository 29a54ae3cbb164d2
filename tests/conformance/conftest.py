import platform

import pytest
import weftnn

INSTRUCTION_SETS = ["neon"] if platform.machine() in ("aarch64", "arm64") else ["baseline", "avx2", "avx512"]


@pytest.fixture(scope="session", params=["reference", *INSTRUCTION_SETS])
def context(request):
    """The reference back end, and the CPU back end on each instruction set."""
    if request.param == "reference":
        return weftnn.Context(backend="reference")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEFTNN_ISA", request.param)
        context = weftnn.Context(backend="cpu")
    if request.param not in repr(context):
        pytest.skip(f"this processor lacks {request.param}")
    return context
