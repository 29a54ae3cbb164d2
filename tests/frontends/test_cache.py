"""cache_dir: when an entry is used, when it is made again, and that answers are right either way."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
import weftnn
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper
from onnx.helper import make_node

X = np.random.default_rng(1).integers(-4, 5, (3, 256)).astype(np.float32)


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "a folder" / "cache"


def answer(model, cache, **options):
    return weftnn.load(model, cache_dir=cache, **options).run({"x": X})["y"]


def misses(model, cache, reason, **options):
    with pytest.raises(weftnn.Error, match=f"not in the cache.*{reason}"):
        weftnn.load(model, cache_dir=cache, require_cache=True, **options)


def only_entry(cache):
    (entry,) = cache.iterdir()
    return entry


def overwrite(path, old, new):
    """Changes a file in place, and leaves its size and modification time as they were."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(old))
        file.write(new)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_an_entry_is_made_once_and_then_mapped(dense, weights, cache, backend):
    misses(dense, cache, "No such file", backend=backend)
    assert not cache.exists()
    assert_array_equal(answer(dense, cache, backend=backend), X @ weights)
    entry = only_entry(cache)
    made = entry.stat()
    assert made.st_mode & 0o777 == 0o600

    graph = weftnn.load(dense, cache_dir=cache, require_cache=True, backend=backend, threads=3)
    assert graph.inputs == weftnn.load(dense).inputs
    assert_array_equal(graph.run({"x": X})["y"], X @ weights)
    assert "MatMul" in graph.profile({"x": X})[-1].sources[0]
    assert (entry.stat().st_ino, entry.stat().st_mtime_ns) == (made.st_ino, made.st_mtime_ns)
    if sys.platform == "linux":
        with open("/proc/self/maps") as maps:  # noqa: PTH123
            assert str(entry) in maps.read()


@pytest.mark.parametrize("age", [0, 0.05])
def test_a_changed_model_replaces_its_entry(dense, weights, cache, age):
    time.sleep(age)  # The times of a file that is very new aren't relied on.
    answer(dense, cache)
    overwrite(dense, weights.tobytes(), (-weights).tobytes())
    misses(dense, cache, "has changed")
    assert_array_equal(answer(dense, cache), X @ -weights)
    assert_array_equal(answer(dense, cache, require_cache=True), X @ -weights)
    only_entry(cache)


def test_a_model_that_was_only_copied_again_still_hits(dense, weights, cache):
    answer(dense, cache)
    shutil.copyfile(dense, dense.with_suffix(".copy")).replace(dense)
    assert_array_equal(answer(dense, cache, require_cache=True), X @ weights)


def test_a_deleted_model_is_not_served(dense, cache):
    answer(dense, cache)
    dense.unlink()
    with pytest.raises(weftnn.Error, match=r"model0\.onnx: cannot read the file"):
        answer(dense, cache)


def test_external_data_is_part_of_the_model(dense, weights, cache):
    onnx.save(onnx.load(dense), dense, save_as_external_data=True, location="data")
    answer(dense, cache)
    overwrite(dense.with_name("data"), weights.tobytes(), (-weights).tobytes())
    assert_array_equal(answer(dense, cache), X @ -weights)


def test_a_weights_file_that_appears_is_noticed(dense, weights, cache, command, tmp_path):
    command("convert", dense, "net.webnn", check=True)
    own = tmp_path / "net.safetensors"
    fallback = own.rename(tmp_path / "model.safetensors")
    assert_array_equal(answer(tmp_path / "net.webnn", cache), X @ weights)
    own.write_bytes(fallback.read_bytes().replace(weights.tobytes(), (-weights).tobytes()))
    assert_array_equal(answer(tmp_path / "net.webnn", cache), X @ -weights)


def test_bytes_are_known_by_their_content(dense, weights, cache):
    model = dense.read_bytes()
    answer(model, cache)
    assert_array_equal(answer(bytearray(model), cache, require_cache=True), X @ weights)
    misses(model.replace(weights.tobytes(), (-weights).tobytes()), cache, "No such file")


def test_built_graphs_are_known_by_their_calls_and_constants(weights, cache):
    def build(matrix, alpha, required):
        builder = weftnn.GraphBuilder(weftnn.Context(cache_dir=cache, require_cache=required))
        product = builder.input("x", "float32", ["batch", 256]) @ matrix
        return builder.build({"y": builder.linear(product, alpha=alpha)}).run({"x": X})["y"]

    build(weights, 2, required=False)
    assert_array_equal(build(weights.copy(), 2, required=True), 2 * X @ weights)
    for matrix, alpha in [(weights.T, 2), (weights, 3)]:
        with pytest.raises(weftnn.Error, match="not in the cache"):
            build(matrix, alpha, required=True)


def test_options_that_change_the_graph_have_entries_of_their_own(dense, cache, monkeypatch):
    exact = answer(dense, cache)
    misses(dense, cache, "No such file", backend="reference")
    assert_array_equal(answer(dense, cache, precision="reduced"), answer(dense, None, precision="reduced"))
    assert_array_equal(answer(dense, cache, require_cache=True), exact)
    if "avx" in repr(weftnn.Context()):
        monkeypatch.setenv("WEFTNN_ISA", "baseline")
        misses(dense, cache, "No such file")


def test_branches_and_loops_are_cached_too(save_model, weights, cache):
    def block(nodes, inputs, outputs):
        ports = [[helper.make_tensor_value_info(*port, None) for port in side] for side in (inputs, outputs)]
        return helper.make_graph(nodes, "block", *ports)

    state = ("next", TensorProto.FLOAT)
    choice = make_node(
        "If",
        ["first"],
        ["after"],
        then_branch=block([make_node("MatMul", ["before", "w"], ["next"])], [], [state]),
        else_branch=block([make_node("Neg", ["before"], ["next"])], [], [state]),
    )
    body = block(
        [make_node("Equal", ["turn", "zero"], ["first"]), choice],
        [("turn", TensorProto.INT64), ("go", TensorProto.BOOL), ("before", TensorProto.FLOAT)],
        [("go", TensorProto.BOOL), ("after", TensorProto.FLOAT)],
    )
    model = save_model(
        [make_node("Loop", ["turns", "", "x"], ["y"], body=body)],
        {"x": ("float32", ["batch", 256]), "turns": ("int64", [])},
        {"y": "float32"},
        {"w": weights, "zero": np.array(0)},
    )
    weftnn.load(model, cache_dir=cache)
    graph = weftnn.load(model, cache_dir=cache, require_cache=True)
    for turns, expected in enumerate([X, X @ weights, -X @ weights]):
        assert_array_equal(graph.run({"x": X, "turns": np.array(turns)})["y"], expected)


def test_damage_anywhere_is_repaired(dense, weights, cache):
    answer(dense, cache)
    entry = only_entry(cache)
    whole = entry.read_bytes()
    places = [*range(0, 200, 7), len(whole) // 2, len(whole) - 1]
    flipped = [whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :] for at in places]
    for damaged in [b"", whole[:40], whole[:-1], whole + b"\0", bytes(len(whole)), *flipped]:
        entry.write_bytes(damaged)
        misses(dense, cache, "(damaged|another build)")
        assert_array_equal(answer(dense, cache), X @ weights)
        assert_array_equal(answer(dense, cache, require_cache=True), X @ weights)


def test_a_loaded_graph_outlives_its_entry(dense, weights, cache):
    graph = weftnn.load(dense, cache_dir=cache)
    overwrite(dense, weights.tobytes(), (-weights).tobytes())
    answer(dense, cache)
    assert_array_equal(graph.run({"x": X})["y"], X @ weights)
    shutil.rmtree(cache)
    assert_array_equal(graph.run({"x": X})["y"], X @ weights)


def test_an_entry_that_cannot_be_written_costs_only_time(dense, weights, cache):
    context = weftnn.Context(cache_dir=cache)
    cache.rmdir()
    cache.touch()
    assert_array_equal(context.load(dense).run({"x": X})["y"], X @ weights)


def test_unusable_options_are_refused(dense):
    with pytest.raises(weftnn.Error, match="cannot make the cache's folder"):
        weftnn.Context(cache_dir=dense)
    with pytest.raises(weftnn.Error, match="no folder is given"):
        weftnn.Context(require_cache=True)


def test_commands_fill_one_cache_at_once_for_python(dense, weights, cache, pytestconfig):
    program = pytestconfig.rootpath / "build" / "release" / "weftnn"
    line = [program, "run", dense, "--random-inputs", "--cache-dir", cache]
    assert subprocess.run([*line, "--require-cache"], capture_output=True).returncode != 0
    processes = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    only_entry(cache)
    assert_array_equal(answer(dense, cache, require_cache=True), X @ weights)
