"""Resizing, and sampling at computed points."""

import numpy as np
import pytest
import weftnn
from onnx_models import assert_same, both_backends, check_node, declare, load, make_model, node, random

IMAGES = [{"x": random(1, 3, 7, 10)}, {"x": random(2, 3, 12, 5)}]
TRANSFORMATIONS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
METHODS = [
    *({"nearest_mode": mode} for mode in ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
    {"mode": "linear"},
    {"mode": "linear", "antialias": 1},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1, "antialias": 1},
]


def floats(*values):
    return np.array(values, np.float32)


@both_backends
@pytest.mark.parametrize("transformation", TRANSFORMATIONS)
@pytest.mark.parametrize("method", METHODS)
def test_resize(method, transformation, backend, tmp_path):
    attributes = {"coordinate_transformation_mode": transformation, **method}
    by_scales, by_sizes = node("Resize", "x _ s", **attributes), node("Resize", "x _ _ s", axes=[3, -2], **attributes)
    for scales in [floats(1, 1, 2, 4), floats(1, 1, 0.25, 2)]:
        check_node(by_scales, IMAGES, {"s": scales}, tmp_path, backend, oracle="onnx")
    check_node(by_sizes, IMAGES, {"s": [20, 1]}, tmp_path, backend, oracle="onnx")


@both_backends
@pytest.mark.parametrize("method", [{"mode": "linear"}, {"mode": "cubic", "antialias": 1}])
def test_resize_by_inputs(method, backend, tmp_path):
    scales = [floats(1, 1, 1.73, 0.41), floats(2, 1, 0.6, np.pi)]
    feeds = [{**image, "s": s} for image, s in zip(IMAGES, scales, strict=True)]
    check_node(node("Resize", "x _ s", **method), feeds, {}, tmp_path, backend, oracle="onnx")
    feeds = [{**image, "s": np.array(s)} for image, s in zip(IMAGES, [[4, 9], [31, 17]], strict=True)]
    for policy in ["stretch", "not_larger", "not_smaller"]:
        step = node("Resize", "x _ _ s", axes=[2, 3], keep_aspect_ratio_policy=policy, **method)
        check_node(step, feeds, {}, tmp_path, backend, oracle="onnx")


@both_backends
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize_crops(mode, backend, tmp_path):
    attributes = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0, "axes": [2, 3]}
    feeds = [{**image, "roi": floats(0.13, -0.21, 0.9, 1.17)} for image in IMAGES]
    for sizes in [[7, 6], [1, 12]]:
        step = node("Resize", "x roi _ s", mode=mode, **attributes)
        check_node(step, feeds, {"s": sizes}, tmp_path, backend, oracle="onnx")


@both_backends
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_resize_in_old_opsets(mode, backend, tmp_path):
    check_node(node("Upsample", "x", mode=mode, scales=[1.0, 1.0, 2.0, 1.5]), IMAGES, {}, tmp_path, backend, opset=7)
    check_node(node("Upsample", "x s", mode=mode), IMAGES, {"s": floats(1, 1, 2, 3)}, tmp_path, backend, opset=9)
    check_node(node("Resize", "x s", mode=mode), IMAGES, {"s": floats(1, 1, 0.6, 0.7)}, tmp_path, backend, opset=10)
    step = node("Resize", "x none none s", mode=mode, coordinate_transformation_mode="tf_half_pixel_for_nn")
    check_node(step, IMAGES[:1], {"none": floats(), "s": [1, 3, 14, 4]}, tmp_path, backend, opset=11)


@both_backends
def test_computed_scales_leave_the_channels_fixed(backend, tmp_path):
    nodes = [
        node("Shape", "x", "shape", start=2),
        node("Cast", "shape", "from", to=1),
        node("Div", "to from", "ratios"),
        node("Concat", "ones ratios", "scales", axis=0),
        node("Resize", "x _ scales", "resized", mode="linear"),
        node("Conv", "resized w"),
    ]
    check_node(nodes, IMAGES, {"to": floats(21, 15), "ones": floats(1, 1), "w": random(2, 3, 3, 3)}, tmp_path, backend)


@both_backends
def test_resize_of_other_types_and_ranks(backend, tmp_path):
    for dtype, mode in [(np.uint8, "cubic"), (np.int64, "nearest"), (np.float16, "linear")]:
        feeds = [{"x": (random(2, 3, size, 4, 3) * 60 + 128).clip(0, 255).astype(dtype)} for size in (5, 3)]
        constants = {"s": floats(1, 1, 2, 0.5, 2)}
        check_node(node("Resize", "x _ s", mode=mode), feeds, constants, tmp_path, backend, oracle="onnx")


def test_resize_positions_are_exact_on_long_axes(tmp_path):
    before, after = 3_000_017, 2_000_003
    step = node("Resize", "x _ _ s", coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    graph = load(make_model([step], [declare("x", ["n"], np.int32)], {"s": [after]}), tmp_path, "cpu")
    actual = graph.run({"x": np.arange(before, dtype=np.int32)})["y"]
    assert_same(actual, (np.arange(after) * before // after).astype(np.int32))


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf])
def test_a_bad_scale_is_refused(scale, tmp_path):
    with pytest.raises(weftnn.Error, match="positive and finite"):
        load(make_model([node("Resize", "x _ s")], [declare("x", [4])], {"s": floats(scale)}), tmp_path)
    graph = load(make_model([node("Resize", "x _ s")], [declare("x", [4]), declare("s", [1])]), tmp_path, "cpu")
    with pytest.raises(weftnn.Error):
        graph.run({"x": random(4), "s": floats(scale)})


@both_backends
def test_center_crop_pad(backend, tmp_path):
    check_node(node("CenterCropPad", "x s", axes=[-1, 2]), IMAGES, {"s": [8, 9]}, tmp_path, backend)


@both_backends
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("aligns", [0, 1])
def test_grid_sample(aligns, padding, mode, backend, tmp_path):
    step = node("GridSample", "x grid", mode=mode, padding_mode=padding, align_corners=aligns)
    for rank in [2] if mode == "cubic" else [2, 3]:
        feeds = [
            {"x": random(batch, 3, *size[:rank]), "grid": 1.5 * random(batch, *places[:rank], rank)}
            for batch, size, places in [(1, (5, 7, 3), (6, 4, 2)), (2, (2, 4, 6), (3, 9, 5))]
        ]
        check_node(step, feeds, {}, tmp_path, backend)


@both_backends
@pytest.mark.parametrize("aligns", [0, 1])
def test_affine_grid(aligns, backend, tmp_path):
    nodes = [node("Shape", "x", "s"), node("AffineGrid", "theta s", align_corners=aligns)]
    feeds = [{**image, "theta": random(len(image["x"]), 2, 3)} for image in IMAGES]
    check_node(nodes, feeds, {}, tmp_path, backend)


@both_backends
def test_deform_conv(backend, tmp_path):
    step = node("DeformConv", "x w offset b mask", group=2, offset_group=3, pads=[1, 0, 0, 1], strides=[2, 1])
    feeds = [
        {"x": random(n, 6, *size), "offset": 2 * random(n, 36, *places), "mask": random(n, 18, *places)}
        for n, size, places in [(1, (6, 4), (3, 4)), (2, (4, 5), (2, 5))]
    ]
    check_node(step, feeds, {"w": random(4, 3, 3, 2), "b": random(4)}, tmp_path, backend, oracle="onnx")


def regions(count):
    corners = 6 + 8 * random(count, 2)
    return np.hstack([corners, corners + 15 * abs(random(count, 4)[:, :2])])


@both_backends
@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("opset", [10, 16])
def test_roi_align(opset, ratio, mode, backend, tmp_path):
    attributes = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5, "sampling_ratio": ratio, "mode": mode}
    feeds = [
        {**image, "rois": regions(count), "items": np.arange(count) % len(image["x"])}
        for image, count in zip([*IMAGES, IMAGES[0]], [5, 9, 0], strict=True)
    ]
    check_node(node("RoiAlign", "x rois items", **attributes), feeds, {}, tmp_path, backend, opset=opset)


@both_backends
def test_max_roi_pool(backend, tmp_path):
    feeds = [
        {**image, "rois": np.insert(regions(count), 0, np.arange(count) % len(image["x"]), axis=1)}
        for image, count in zip(IMAGES, [5, 9], strict=True)
    ]
    step = node("MaxRoiPool", "x rois", pooled_shape=[3, 2], spatial_scale=0.5)
    check_node(step, feeds, {}, tmp_path, backend, opset=13)
