"""The .npy reader and writer against NumPy's, through the command and a model that changes nothing."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

TYPES = ["float32", "float16", "int32", "uint32", "int64", "uint64", "int8", "uint8"]
ARRAY = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def encode(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(literal):
    return b"\x93NUMPY\1\0" + len(literal).to_bytes(2, "little") + literal.encode() + ARRAY.tobytes()


@pytest.fixture
def copy(command, identity, tmp_path):
    """Has the command read a file as an array of the type and rank of `like`, and write it to y.npy."""

    def run(contents, like=ARRAY):
        (tmp_path / "x.npy").write_bytes(contents)
        return command("run", identity(like.dtype, list("abc"[: like.ndim])), "-i", "x=x.npy", "-o", ".")

    return run


@pytest.fixture
def assert_reads_as(copy, tmp_path):
    def check(contents, expected):
        assert copy(contents, expected).stderr == ""
        assert_array_equal(np.load(tmp_path / "y.npy"), expected, strict=True)

    return check


@pytest.mark.parametrize("axis_order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_in_every_order(assert_reads_as, dtype, byte_order, axis_order):
    stored = ARRAY.astype(np.dtype(dtype).newbyteorder(byte_order), order=axis_order)
    assert_reads_as(encode(stored), ARRAY.astype(dtype))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(assert_reads_as, version):
    assert_reads_as(encode(ARRAY, version), ARRAY)


@pytest.mark.parametrize(
    "array", [np.array(3, np.float32), ARRAY[0, 0], ARRAY[:, :0]], ids=["scalar", "vector", "empty"]
)
def test_odd_shapes(assert_reads_as, array):
    assert_reads_as(encode(array), array)


def test_bool_becomes_uint8(assert_reads_as):
    assert_reads_as(encode(ARRAY % 3 == 0), (ARRAY % 3 == 0).astype(np.uint8))


def test_a_bool_model_reads_and_writes_bool(assert_reads_as):
    assert_reads_as(encode(ARRAY % 3 == 0), ARRAY % 3 == 0)


def test_a_header_from_another_writer(assert_reads_as):
    assert_reads_as(with_header('{"shape":(2L,3L,4L,),"fortran_order":False,"descr":"<f4"}\n'), ARRAY)


BAD_FILES = {
    "the array is float64": encode(ARRAY.astype("f8")),
    'the array\'s type is "<i2"; it must be one of float32, ': encode(ARRAY.astype("i2")),
    'the array\'s type is "|O"': encode(np.array([None])),
    "the array has named fields": encode(np.zeros(2, [("a", "f4")])),
    "the file is truncated: the array takes 96 bytes, and 95 remain": encode(ARRAY)[:-1],
    "the file is truncated: the header takes": encode(ARRAY)[:40],
    "the file is truncated: the version takes": encode(ARRAY)[:7],
    "this is not a .npy file": b"1, 2, 3\n",
    "this is not a .npy file; expected": b"",
    "this is a zip archive": b"PK\3\4" + bytes(40),
    "the .npy version is 9": encode(ARRAY).replace(b"NUMPY\1", b"NUMPY\x09"),
    "the header lacks": with_header("{'descr': '<f4'}"),
    "the header is malformed": with_header("{'descr': '<f4"),
    "the header has the unknown key": with_header("{'strides': (4,)}"),
    "negative": with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (-2, -3, 4)}"),
    "larger than the limit": with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({2**62}, 4, 4)}}"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files(copy, cause):
    result = copy(BAD_FILES[cause])
    assert result.returncode == 1
    assert cause in result.stderr.partition("x.npy: ")[2]
