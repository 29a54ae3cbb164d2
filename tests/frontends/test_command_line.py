"""The `weftnn` command."""

import re
import resource
import signal

import numpy as np
import pytest
import weftnn
from command_results import message_of, output_of
from numpy.testing import assert_array_equal
from onnx.helper import make_node

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 90387606\n".encode()


def test_the_version_is_that_of_the_python_package(command):
    assert output_of(command("--version")) == f"weftnn {weftnn.__version__}\n"


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_the_example_recognises_its_digit(command, digits, backend):
    result = command("run", "--input", f"image={digits / 'seven.npy'}", digits / "digits.onnx", "--backend", backend)
    assert 'output "probabilities" float32[1, 10]\n  top: 7 (' in output_of(result)
    assert re.search(rf"ran in [\d.]+ [um]?s on {backend}", result.stdout)


@pytest.mark.parametrize(
    ("x", "summary"),
    [
        (np.array([0.5, np.nan, -np.inf], np.float32), "values: [0.5, nan, -inf]"),
        (np.array([2**63 - 1]), f"values: [{2**63 - 1}]"),
        (np.zeros((0, 3), np.float32), "values: []"),
        (
            np.arange(12, dtype=np.int8).reshape(3, 4),
            "values: [0, 1, 2, 3, 4, 5, 6, 7, ...]\n  min 0, mean 5.5, max 11",
        ),
        (
            np.array([[np.nan, 1, 9, 3, 9, 5, -2, 7, 4]], np.float32),
            "top: 2 (9), 4 (9), 7 (7), 5 (5), 8 (4)\n  min -2, mean 4.5, max 9, 1 NaN",
        ),
        (np.full(9, np.nan, np.float16), "all NaN"),
    ],
)
def test_summaries(command, identity, tmp_path, x, summary):
    np.save(tmp_path / "x.npy", x)
    assert f"  {summary}\n" in output_of(command("run", identity(x.dtype, list("ab"[: x.ndim])), "-i", "x=x.npy"))


def test_names_and_files_may_hold_equals_signs(command, save_model, tmp_path):
    inputs = dict.fromkeys(["a", "a=b"], ("float32", []))
    model = save_model([make_node("Sub", ["a", "a=b"], ["y"])], inputs, {"y": "float32"})
    np.save(tmp_path / "v=5.npy", np.float32(5))
    np.save(tmp_path / "v=3.npy", np.float32(3))
    assert "values: [2]" in output_of(command("run", model, "--input", "a=v=5.npy", "--input", "a=b=v=3.npy"))


def test_random_inputs_are_repeatable_and_sized_by_dim(command, identity, tmp_path):
    model = identity("float32", ["rows", "columns", 50])
    for folder in "ab":
        output_of(command("run", model, "--random-inputs", "--dim", "rows=3", "--output-dir", folder))
    y = np.load(tmp_path / "a/y.npy")
    assert y.shape == (3, 1, 50)
    assert len(np.unique(y)) == y.size
    assert_array_equal(np.load(tmp_path / "b/y.npy"), y)


def test_a_dimension_that_is_named_after_a_sum_is_that_sum(command, identity):
    model = identity("float32", ["past", "new", "past + new", "past+1", "past + other", "new + 5"])
    printed = output_of(command("run", model, "--random-inputs", "--dim", "past=3", "--dim", "new + 5=2"))
    assert "float32[3, 1, 4, 4, 1, 2]" in printed


def test_made_up_sizes_that_do_not_fit_are_listed(command, save_model, weights):
    model = save_model(
        [make_node("MatMul", ["x", "w"], ["y"])], {"x": ("float32", ["m", "k"])}, {"y": "float32"}, {"w": weights}
    )
    assert "made up with k=1, m=1 (--dim NAME=SIZE sets them)" in message_of(command("bench", model))


def test_made_up_integers_suit_indices_and_masks_and_follow_the_given_sizes(command, save_model, tmp_path):
    nodes = [
        make_node("Gather", ["table", "ids"], ["found"]),
        make_node("Mul", ["found", "attention_mask"], ["kept"]),
        make_node("Add", ["kept", "given"], ["y"]),
    ]
    inputs = dict.fromkeys(["ids", "attention_mask", "given"], ("int64", ["length"]))
    model = save_model(nodes, inputs, {"y": "int64"}, {"table": np.array([40])})
    np.save(tmp_path / "given.npy", np.arange(3))
    assert "values: [40, 41, 42]" in output_of(command("run", model, "--random-inputs", "-i", "given=given.npy"))


def test_each_output_gets_its_own_file_inside_the_folder(command, save_model, tmp_path):
    files = {
        "a/b": "a_b-2",
        "a_b": "a_b",
        "A_B": "A_B-3",
        "../up": "_.._up",
        "/root": "_root",
        "-rf\n": "_-rf_",
        "é" * 300: "é" * 100,
    }
    nodes = [make_node("Add", ["x", f"w{i}"], [name]) for i, name in enumerate(files)]
    weights = {f"w{i}": np.array([i]) for i in range(len(files))}
    model = save_model(nodes, {"x": ("int64", [1])}, dict.fromkeys(files, "int64"), weights)
    printed = output_of(command("run", model, "--random-inputs", "--output-dir", "new/out"))

    saved = {str(path.relative_to(tmp_path)): np.load(path).item() for path in tmp_path.rglob("*.npy")}
    assert saved == {f"new/out/{stem}.npy": i for i, stem in enumerate(files.values())}
    assert all(f'saved as "{path}"' in printed for path in saved)


def test_a_failed_write_keeps_the_older_file(command, dense, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    older = tmp_path / "out/y.npy"
    older.parent.mkdir()
    older.write_text("older")
    result = command("run", dense, "--random-inputs", "--output-dir", "out", preexec_fn=limit_file_size)
    assert "out/y.npy: cannot write the file: File too large" in message_of(result)
    assert list(older.parent.iterdir()) == [older]
    assert older.read_text() == "older"


def test_bench_reports_its_times(command, dense):
    printed = output_of(command("bench", dense, "--dim", "batch=4", "--threads", 2, "--runs", 20))
    assert 'input "x" float32[4, 256]: random' in printed
    assert "2 threads" in printed
    assert re.search(r"^runs +20$", printed, re.MULTILINE)
    times = {
        name: float(number) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit]
        for name, number, unit in re.findall(r"^(\w+(?: run)?) +([\d.]+) ([um]?s)$", printed, re.MULTILINE)
    }
    assert list(times) == ["load", "first run", "median", "min", "p90"]
    assert 0 < times["min"] <= times["median"] <= times["p90"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: model[: len(model) // 2], "truncated"),
        (lambda _: b"", "empty"),
        (lambda _: b"<html>Not found</html>", "ONNX"),
        (lambda _: LFS_POINTER, "Git LFS"),
    ],
)
def test_bad_model_files(command, dense, spoil, cause):
    dense.write_bytes(spoil(dense.read_bytes()))
    message = message_of(command("run", dense.name, "--random-inputs"))
    assert message.startswith(f"weftnn: {dense.name}: ")
    assert cause in message


def test_a_missing_model(command):
    assert "absent.onnx: cannot read the file: No such file" in message_of(command("bench", "absent.onnx"))


def test_control_characters_in_a_path_are_spelled_out(command):
    assert r"a\n\x1b[2J.onnx: cannot read" in message_of(command("run", "a\n\x1b[2J.onnx"))


def test_booleans_go_by_their_name(command, identity, tmp_path):
    model = identity("bool", [2])
    assert 'input "x" bool[2]: all 1\noutput "y" bool[2]' in output_of(command("run", model, "--random-inputs"))
    np.save(tmp_path / "x.npy", np.int64([0, 1]))
    assert "the model expects bool[2]" in message_of(command("run", model, "-i", "x.npy"))


def test_all_unsupported_operators_are_listed_at_once(command, save_model):
    nodes = [make_node("Frobnicate", ["x"], ["t"]), make_node("Twiddle", ["t"], ["y"])]
    message = message_of(command("run", save_model(nodes, {"x": ("float32", [1])}, {"y": "float32"})))
    assert "Frobnicate" in message
    assert "Twiddle" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", 'the model needs "x" float32[batch, 256]; pass --input NAME=FILE.npy for each, or --random-inputs'),
        ("-i z=good.npy", 'the model has no input "z"; it takes "x" float32[batch, 256]'),
        ("-i x=good.npy -i x=good.npy", 'input "x" is given twice'),
        ("-i x=absent.npy", "absent.npy: cannot read the file: No such file"),
        ("-i x=int.npy", 'input "x" is int32[1, 256], but the model expects float32[batch, 256]'),
        ("-i x=double.npy", 'input "x" should be float32[batch, 256]: double.npy: the array is float64'),
        ("-i x=short.npy", 'input "x" has the shape [1, 255], but the model expects [batch, 256]'),
        ("-i x=good.npy -o good.npy", "good.npy: cannot create the folder"),
        ("-i good.npy --mean 0.5", "are for images, but no input is"),
        ("-i good.npy --random-inputs --dim batch=2", '--dim makes "batch" 2, but it is 1 in input "x"'),
        ("--random-inputs --dim batch=2 --dim batch=3", '--dim gives "batch" twice'),
        ("--random-inputs --dim length=2", 'the model has no dimension "length"; it has "batch"'),
        ("--random-inputs --dim batch=-1", '--dim takes NAME=SIZE with a size of 0 or more, not "batch=-1"'),
        ("--random-inputs --dim batch=2x", "--dim takes NAME=SIZE"),
        ("--random-inputs --dim batch", "--dim takes NAME=SIZE"),
        ("--random-inputs --dim batch=99999999999999", "larger than the limit"),
        ("--random-inputs --backend gpu", 'there is no back end "gpu"'),
    ],
)
def test_bad_inputs(command, dense, tmp_path, arguments, message):
    good = np.zeros((1, 256), np.float32)
    for name, array in {
        "good": good,
        "int": good.astype("i4"),
        "double": good.astype("f8"),
        "short": good[:, 1:],
    }.items():
        np.save(tmp_path / name, array)
    assert message in message_of(command("run", dense, *arguments.split()))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "A command"),
        ("walk", "walk"),
        ("run", "MODEL"),
        ("run m --threads 0", "--threads"),
        ("run m --dim batch=2", "--random-inputs"),
        ("bench m --fast", "--fast"),
    ],
)
def test_bad_usage(command, arguments, cause):
    assert cause in message_of(command(*arguments.split()), status=2)
