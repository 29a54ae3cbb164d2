"""Axes, shapes and other parameters that arrive as inputs give what they give as constants."""

import numpy as np
import pytest
import weftnn
from onnx_models import assert_same, both_backends, operator, random

X = random(2, 3, 1, 5, 4)


@both_backends
@pytest.mark.parametrize("keep", [0, 1])
def test_reduction_axes(backend, keep, tmp_path):
    mean = operator(tmp_path, backend, "ReduceMean", (X, [0, 1]), keepdims=keep)
    for x in (X, random(3, 1, 2, 2, 7)):
        for axes in ((0, 1), (-1, 1), (3, 0), (2, 4)):
            assert_same(mean(x, axes), x.mean(axes, keepdims=bool(keep)))
    with pytest.raises(weftnn.Error, match=r"ReduceMean y.*index 5"):
        mean(X, [0, 5])
    with pytest.raises(weftnn.Error, match=r"ReduceMean y.*distinct axes"):
        mean(X, [4, -1])


@both_backends
def test_squeeze_and_unsqueeze_axes(backend, tmp_path):
    squeeze = operator(tmp_path, backend, "Squeeze", (X, [0]))
    assert_same(squeeze(X, [-3]), X[:, :, 0])
    assert_same(squeeze(X[:1], [0]), X[0])
    with pytest.raises(weftnn.Error, match="Squeeze y"):
        squeeze(X, [1])
    unsqueeze = operator(tmp_path, backend, "Unsqueeze", (X, [0, 1]))
    for axes in ((6, 0), (-2, 3)):
        assert_same(unsqueeze(X, axes), np.expand_dims(X, axes))


@both_backends
def test_slice(backend, tmp_path):
    cut = operator(tmp_path, backend, "Slice", (X, *[[0, 0]] * 4))
    ends = [np.iinfo(np.int64).min, -4, -1, 0, 2, 4, np.iinfo(np.int64).max]
    for start in ends[1:]:
        for end in ends:
            for step in (-2, -1, 1, 3, ends[-1]):
                assert_same(cut(X, [start, 1], [end, 3], [-2, 1], [step, 1]), X[:, 1:3, :, start:end:step])
    with pytest.raises(weftnn.Error, match=r"Slice y.*step"):
        cut(X, [0, 0], [1, 1], [0, 1], [1, 0])


@both_backends
@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad(backend, mode, tmp_path):
    pad = operator(tmp_path, backend, "Pad", (X, [0] * 4, np.float32(0), [0, 1]), mode=mode)
    options = {"constant_values": 1.5} if mode == "constant" else {}
    widths = [(0, 0), (7, 1), (0, 0), (0, 0), (0, 9)]
    assert_same(pad(X, [0, 7, 9, 1], 1.5, [-1, 1]), np.pad(X, widths, mode, **options))
    widths = [(0, 0), (0, 0), (2, 0), (0, 2), (0, 0)]
    assert_same(pad(X, [2, -2, 0, 2], 1.5, [2, 3]), np.pad(X[:, :, :, 2:], widths, mode, **options))


@both_backends
def test_reshape(backend, tmp_path):
    reshape = operator(tmp_path, backend, "Reshape", (X, [1, 1, 1]))
    assert_same(reshape(X, [0, -1, 4]), X.reshape(2, 15, 4))
    assert_same(reshape(X, [-1, 0, 0]), X.reshape(40, 3, 1))
    for shape in ([7, -1, 1], [-1, -1, 2], [-2, 3, -20]):
        with pytest.raises(weftnn.Error, match="Reshape y"):
            reshape(X, shape)


@both_backends
@pytest.mark.parametrize(("op", "total"), [("CumSum", np.cumsum), ("CumProd", np.cumprod)])
def test_running_totals(backend, op, total, tmp_path):
    run = operator(tmp_path, backend, op, (X, 0), opset=26, reverse=1)
    for axis in range(-5, 5):
        assert_same(run(X, axis), np.flip(total(np.flip(X, axis), axis), axis))


@both_backends
def test_range(backend, tmp_path):
    whole = operator(tmp_path, backend, "Range", (0, 0, 0))
    for bounds in ((3, 10, 3), (10, 3, -7), (3, 10, -1), (2**60, 2**60 + 3, 2)):
        assert_same(whole(*bounds), np.array(range(*bounds), np.int64))
    with pytest.raises(weftnn.Error, match=r"Range y.*delta"):
        whole(0, 1, 0)
    for start, limit in ((0, 2**50), (-(2**63), 2**63 - 1)):
        with pytest.raises(weftnn.Error, match="Range y"):
            whole(start, limit, 1)
    real = operator(tmp_path, backend, "Range", np.float32([0, 0, 0]))
    for bounds in np.float32([(0, 0.3, 0.1), (1, -1, -0.25), (0, 1e-10, 1), (1, 1, 1)]):
        assert_same(real(*bounds), np.arange(*map(float, bounds)).astype(np.float32))
    for limit in (np.inf, np.nan):
        with pytest.raises(weftnn.Error, match="Range y"):
            real(0, limit, 1)


@both_backends
def test_trilu_and_one_hot(backend, tmp_path):
    lower = operator(tmp_path, backend, "Trilu", (X, 0), upper=0)
    for k in (-9, -1, 2):
        assert_same(lower(X, k), np.tril(X, k))
    one_hot = operator(tmp_path, backend, "OneHot", ([0], 1, np.float16([0, 1])), axis=0)
    assert_same(one_hot([-1, 2, 0, -3], 2, [3, 5]), np.float16([[3, 3, 5, 3], [5, 3, 3, 3]]))
