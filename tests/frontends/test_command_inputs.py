"""The files that `weftnn run` takes besides .npy, and its labels."""

import numpy as np
import onnx
import pytest
import weftnn
from command_results import message_of, output_of
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper
from onnx.helper import make_node
from PIL import Image, ImageOps

ORIENTATION_TAG = 0x0112


@pytest.fixture
def difference(save_model):
    inputs = dict.fromkeys(["a", "b/c"], ("float32", ["n"]))
    return save_model([make_node("Sub", ["a", "b/c"], ["y"])], inputs, {"y": "float32"})


@pytest.fixture
def photo():
    """Smooth, so that decoders and resamplers differ only in their rounding, and unlike its mirror images."""
    y, x = np.mgrid[:48, :64]
    return Image.fromarray(np.dstack([x * 4, y * 5, 255 - x * 2 - y]).astype(np.uint8))


@pytest.fixture
def as_read(command, identity, tmp_path):
    """The tensor that a file becomes, for an input of this type and shape."""

    def read(file, dtype, shape, *options):
        output_of(command("run", identity(dtype, shape), "-i", file, "-o", "out", *options))
        return np.load(tmp_path / "out/y.npy")

    return read


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_gives_every_input(command, difference, tmp_path, save):
    with (tmp_path / "données.NPZ").open("wb") as file:
        save(file, **{"a": np.float32([5, 7]), "b/c": np.array([1, 2], ">f4")})
    assert "values: [4, 5]" in output_of(command("run", difference, "-i", "données.NPZ"))


def test_an_archive_gives_the_named_input(command, difference, tmp_path):
    np.savez(tmp_path / "many.npz", a=np.float32([5]), other=np.float32([9]))
    np.savez(tmp_path / "one.npz", np.float32([1]))
    assert "values: [4]" in output_of(command("run", difference, "-i", "a=many.npz", "-i", "b/c=one.npz"))
    assert "2 arrays, and none of that name" in message_of(command("run", difference, "-i", "b/c=many.npz"))
    assert 'no input "other"' in message_of(command("run", difference, "-i", "many.npz"))


def test_an_archive_may_hold_other_arrays_of_any_type(as_read, tmp_path):
    np.savez(tmp_path / "data.npz", names=["cat"], x=np.float32([5]), scores=[0.5])
    assert as_read("data.npz", "float32", [1]).tolist() == [5]


def test_four_bit_inputs_come_as_bytes(command, tmp_path):
    b = weftnn.GraphBuilder()
    y = b.dequantize_linear(b.input("x", "int4", [3]), np.float32([2]), b.constant([0], "int4"))
    b.save({"y": y}, tmp_path / "packed.webnn")
    np.save(tmp_path / "good.npy", np.int8([-8, 7, 1]))
    np.save(tmp_path / "bad.npy", np.int8([-8, 8, 1]))
    assert "values: [-16, 14, 2]" in output_of(command("run", "packed.webnn", "-i", "good.npy"))
    assert "holds 8, which does not fit" in message_of(command("run", "packed.webnn", "-i", "bad.npy"))


def test_a_damaged_archive_is_refused(command, difference, tmp_path):
    np.savez(tmp_path / "whole.npz", a=np.zeros(100, np.float32))
    whole = (tmp_path / "whole.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(whole[:300])
    (tmp_path / "changed.npz").write_bytes(whole[:300] + b"\1" + whole[301:])
    assert "truncated" in message_of(command("run", difference, "-i", "cut.npz"))
    assert '"a.npy": the archive is damaged' in message_of(command("run", difference, "-i", "changed.npz"))
    assert "No such file" in message_of(command("run", difference, "-i", "absent.npz"))


def test_onnx_tensors_go_by_their_own_name_or_the_given_one(command, difference, tmp_path):
    onnx.save_tensor(numpy_helper.from_array(np.float32([5, 7]), "a"), tmp_path / "input_0.pb")
    onnx.save_tensor(onnx.helper.make_tensor("", onnx.TensorProto.FLOAT, [2], [1, 2]), tmp_path / "input_1.pb")
    (tmp_path / "text.pb").write_text("not a tensor")
    assert "values: [4, 5]" in output_of(command("run", difference, "-i", "input_0.pb", "-i", "b/c=input_1.pb"))
    assert "names no input" in message_of(command("run", difference, "-i", "input_1.pb"))
    assert "not an ONNX tensor" in message_of(command("run", difference, "-i", "a=text.pb"))


def test_an_image_takes_the_layout_and_type_of_its_input(as_read, photo, tmp_path):
    photo.save(tmp_path / "photo.PNG")
    pixels = np.asarray(photo)
    assert_array_equal(as_read("photo.PNG", "uint8", [1, "height", "width", 3]), pixels[None])
    assert_allclose(as_read("photo.PNG", "float32", [3, 48, 64]), pixels.transpose(2, 0, 1) / 255, 1e-6)
    assert as_read("photo.PNG", "float16", ["batch", "channels", "height", "width"]).shape == (1, 3, 48, 64)
    assert_allclose(as_read("photo.PNG", "uint8", [1, 1, 48, 64])[0, 0], np.asarray(photo.convert("L"), int), atol=2)


@pytest.mark.parametrize("mode", ["RGBA", "P", "L", "LA"])
def test_every_kind_of_png_becomes_rgb(as_read, photo, tmp_path, mode):
    photo.convert(mode).save(tmp_path / "photo.png")
    assert_array_equal(as_read("photo.png", "uint8", ["h", "w", 3]), photo.convert(mode).convert("RGB"))


def test_a_png_keeps_its_sixteen_bits(as_read, tmp_path):
    levels = np.uint16([[0, 1, 255], [1000, 40000, 65535]])
    Image.fromarray(levels).save(tmp_path / "depth.png")
    assert_allclose(as_read("depth.png", "float32", [1, 2, 3])[0], levels / 65535, 1e-6)
    assert_array_equal(as_read("depth.png", "uint8", [1, 2, 3])[0], np.round(levels / 257))


@pytest.mark.parametrize("mode", ["L", "CMYK"])
def test_every_kind_of_jpeg_becomes_rgb(as_read, photo, tmp_path, mode):
    photo.convert(mode).save(tmp_path / "photo.JPEG")
    with Image.open(tmp_path / "photo.JPEG") as saved:
        assert_allclose(as_read("photo.JPEG", "uint8", ["h", "w", 3]), np.asarray(saved.convert("RGB"), int), atol=3)


def test_an_image_is_resized_cropped_and_normalised(as_read, photo, tmp_path):
    photo.save(tmp_path / "photo.png")
    mean, deviation = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    options = ["--resize", 24, "--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"]
    cropped = np.asarray(photo.resize((32, 24), Image.Resampling.BILINEAR).crop((6, 2, 26, 22)))
    actual = as_read("photo.png", "float32", [1, 20, 20, 3], *options)[0]
    assert_allclose((actual * deviation + mean) * 255, cropped, atol=1.01)

    stretched = np.asarray(photo.resize((100, 30), Image.Resampling.BILINEAR), int)
    assert_allclose(as_read("photo.png", "uint8", [30, 100, 3]), stretched, atol=1)
    assert_allclose(as_read("photo.png", "uint8", ["h", "w", 3], "--resize", "100x30"), stretched, atol=1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_as_its_camera_says(as_read, photo, tmp_path, orientation):
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    exif.endian = "<>"[orientation % 2]
    photo.save(tmp_path / "photo.jpg", exif=exif, subsampling=0, progressive=orientation > 4)
    with Image.open(tmp_path / "photo.jpg") as saved:
        expected = np.asarray(ImageOps.exif_transpose(saved), int)
    assert_allclose(as_read("photo.jpg", "uint8", ["h", "w", 3]), expected, atol=3)


@pytest.mark.parametrize(
    ("shape", "options", "complaint"),
    [
        ([10], [], "an image needs an input"),
        ([3, 40, 40], ["--resize", "20"], "--resize gives 26x20, but the model takes 40x40"),
        ([3, 40, 40], ["--resize", "big"], "--resize takes WIDTHxHEIGHT"),
        ([3, 40, 40], ["--resize", "99999x99999"], "pixels that an image may have"),
        ([3, 40, 40], ["--mean", "1,2"], "--mean has 2 numbers, but the model takes 3 channels"),
        ([3, 40, 40], ["--std", "0"], "--std not 0"),
    ],
)
def test_bad_image_options(command, identity, photo, tmp_path, shape, options, complaint):
    photo.save(tmp_path / "photo.png")
    assert complaint in message_of(command("run", identity("float32", shape), "-i", "photo.png", *options))


def test_a_truncated_image_is_refused(command, identity, photo, tmp_path):
    photo.save(tmp_path / "photo.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "photo.png").read_bytes()[:60])
    assert "cut.png: cannot read" in message_of(command("run", identity("float32", [3, 8, 8]), "-i", "cut.png"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("labels", ["cat\nchèvre\n\x1b[0m", "cat\r\nchèvre\r\n\x1b[0m\r\n\r\n"])
def test_labels_name_the_top_classes(command, identity, tmp_path, labels, encoding):
    (tmp_path / "labels.txt").write_bytes(labels.encode(encoding))
    np.save(tmp_path / "x.npy", np.float32([[0.25, 0.5, 0.125]]))
    printed = output_of(command("run", identity("float32", [1, 3]), "-i", "x.npy", "--labels", "labels.txt"))
    rows = [line.split() for line in printed.splitlines()[2:5]]
    assert rows == [["0.5", "1", "chèvre"], ["0.25", "0", "cat"], ["0.125", "2", r"\x1b[0m"]]

    mismatch = command("run", identity("float32", [1, 4]), "--random-inputs", "--labels", "labels.txt")
    assert "there are 3 labels, but no output" in message_of(mismatch)
