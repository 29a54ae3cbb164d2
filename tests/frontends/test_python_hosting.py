"""The Python package as a guest in someone's process: threads, forks, exits, memory and the choice of kernels."""

import platform
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import weftnn
from numpy.testing import assert_array_equal
from onnx.helper import make_node

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Begins each script that runs in a process of its own. The model is the `dense` fixture.
PRELUDE = """
import os, signal, sys, threading
import numpy as np
import weftnn

graph = weftnn.load(sys.argv[1], threads=2)
x = np.ones((512, 256), np.float32)
expected = graph.run({"x": x})["y"]

def keep_running():
    while True:
        graph.run({"x": x})
"""


def lets_another_thread_run(action):
    """Whether a waiting thread gets the GIL during `action`, when the interpreter never takes it away by force."""
    started, ran = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: started.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        started.set()
        for _ in range(2000):
            action()
            if ran.is_set():
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_the_gil_is_released_to_load_and_to_run(dense, weights):
    graph = weftnn.load(dense, threads=1)
    path = str(dense)
    assert lets_another_thread_run(lambda: weftnn.load(path, threads=1))
    assert lets_another_thread_run(lambda: graph.run({"x": weights}))
    assert not lets_another_thread_run(lambda: repr(graph))


@pytest.mark.parametrize("threads", [1, 3])
def test_concurrent_runs_at_different_sizes(dense, weights, threads):
    graph = weftnn.load(dense, threads=threads)
    expected = weights @ weights
    batches = np.random.default_rng(0).integers(1, 257, 400)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda batch: graph.run({"x": weights[-batch:]})["y"], batches)
        for batch, y in zip(batches, results, strict=True):
            assert_array_equal(y, expected[-batch:])


@pytest.mark.parametrize("busy", [False, True], ids=["after a run", "during runs"])
def test_a_forked_child_can_run_and_free_the_graph(fresh_python, dense, busy):
    script = f"""{PRELUDE}
if {busy}:
    threading.Thread(target=keep_running, daemon=True).start()
statuses = set()
for batch in range(490, 510):
    if os.fork() == 0:
        signal.alarm(20)
        right = np.array_equal(graph.run({{"x": x[:batch]}})["y"], expected[:batch])
        del graph
        os._exit(0 if right else 1)
    statuses.add(os.wait()[1])
print(statuses, np.array_equal(graph.run({{"x": x}})["y"], expected))
"""
    assert fresh_python(script, dense) == "{0} True"


def test_python_exits_cleanly_while_daemon_threads_run(fresh_python, dense):
    script = f"""{PRELUDE}
for _ in range(3):
    threading.Thread(target=keep_running, daemon=True).start()
print(np.array_equal(graph.run({{"x": x}})["y"], expected))
"""
    assert fresh_python(script, dense) == "True"


@linux_only
@pytest.mark.parametrize(
    "column",
    ["np.ones((1 << 16, 1), np.float32)", "np.broadcast_to(np.float32(1), (1 << 32, 1))"],
    ids=["for an output", "for a copy of an input"],
)
def test_running_out_of_memory_is_an_error(fresh_python, save_model, column):
    inputs = {"column": ("float32", ["rows", 1]), "row": ("float32", ["columns"])}
    model = save_model([make_node("Add", ["column", "row"], ["y"])], inputs, {"y": "float32"})
    script = f"""
import resource, sys
import numpy as np
import weftnn

graph = weftnn.load(sys.argv[1], threads=1)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (1 << 30),) * 2)
try:
    graph.run({{"column": {column}, "row": np.ones(1 << 16, np.float32)}})
except weftnn.Error as error:
    print(error)
"""
    assert fresh_python(script, model) == "out of memory"


def machine_isas():
    if platform.machine() == "aarch64":
        return ["neon"]
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"baseline": set(), "avx2": {"avx2", "fma"}, "avx512": {"avx512bw", "avx512dq", "avx512vl"}}
    return [isa for isa, needed in needs.items() if needed <= flags]


@linux_only
def test_the_best_instruction_set_is_the_default(dense, monkeypatch):
    monkeypatch.delenv("WEFTNN_ISA", raising=False)
    assert f"cpu ({machine_isas()[-1]}, " in repr(weftnn.load(dense))


@linux_only
def test_the_environment_lowers_the_instruction_set(dense, weights, monkeypatch):
    for isa in machine_isas():
        monkeypatch.setenv("WEFTNN_ISA", isa)
        graph = weftnn.load(dense, threads=2)
        assert f"cpu ({isa}, 2 threads)" in repr(graph)
        assert_array_equal(graph.run({"x": weights})["y"], weights @ weights)


def test_an_unknown_instruction_set_is_refused(dense, monkeypatch):
    monkeypatch.setenv("WEFTNN_ISA", "mmx")
    with pytest.raises(weftnn.Error, match=r'"mmx".*(avx2|neon)'):
        weftnn.load(dense)
