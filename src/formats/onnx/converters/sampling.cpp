// Operators that read an image at points that other tensors give.
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/taps.h"
#include "formats/onnx/converters/window.h"

namespace weft::onnx {
namespace {

/// Mirrors coordinates into an axis, about its outer elements or else about their outer edges.
Formula reflect(const Formula& x, const Dim& size, bool about_elements) {
  const Dim period = max(about_elements ? size * 2 - 2 : size * 2, 1);
  const double edge = about_elements ? 0 : 0.5;
  const Formula shifted = abs(x + edge);
  const Formula within = shifted - floor(shifted / period) * period;
  return within.at_most(within.like(period) - within) - edge;
}

/// `grid` runs from -1 to 1 over an axis of `size`.
Taps grid_taps(Node& n, const Formula& grid, const Dim& size) {
  const std::string_view mode = n.choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  const std::string_view padding = n.choice("padding_mode", {"zeros", "border", "reflection"});
  const bool aligns = n.flag("align_corners");
  Formula at = aligns ? (grid + 1) / 2 * (size - 1) : ((grid + 1) * size - 1) / 2;
  if (mode == "nearest") at = at.apply("roundEven");
  if (padding == "reflection") at = reflect(at, size, aligns);

  const Shape one_tap = concatenated({1}, at.shape);
  Taps taps = mode == "nearest"
                  ? Taps{at.clamped(-1, size).as_index().reshaped(one_tap), at.like(1).followed_by(at.rank() + 1)}
                  : taps_at(at, size, {mode.ends_with("cubic") ? std::optional(-0.75) : std::nullopt});
  if (padding == "reflection") taps.positions = reflect(taps.positions.as_float(), size, aligns).as_index();
  if (padding != "zeros") taps.positions = taps.positions.clamped(0, size - 1);
  return taps;
}

Value grid_sample(Node& n) {
  const Formula x(n, n.input(0));
  const Formula grid(n, DataType::kFloat32, n.input(1));
  const Shape image = spatial_shape(x);
  const int rank = x.rank() - 2;
  check_rank(grid, {x.rank(), x.rank()}, "the grid");
  n.require(grid.shape[0], Relation::kEquals, x.shape[0], "the grid's batch size");
  n.require(grid.shape.back(), Relation::kEquals, rank, "the grid's last dimension");
  const Shape places = pick(grid.shape, axis_range(1, rank + 1));
  const Formula points = grid.reshaped({x.shape[0], element_count(places), rank});
  std::vector<Taps> axes;
  axes.reserve(rank);
  for (int axis = 0; axis < rank; ++axis) axes.push_back(grid_taps(n, points.item(2, rank - 1 - axis), image[axis]));
  const Formula y = sample(x, Formula::iota(n, x.shape[0]).followed_by(1), axes);
  return y.reshaped(concatenated(concatenated({x.shape[0]}, places), {x.shape[1]})).moved(rank + 1, 1);
}

Value affine_grid(Node& n) {
  const Formula theta(n, DataType::kFloat32, n.input(0));
  const Shape shape = n.sizes_input(1);
  if (shape.size() != 4 && shape.size() != 5) fail("size is {}, but must have 4 or 5 items", shape);
  const int rank = static_cast<int>(shape.size()) - 2;
  check_rank(theta, {3, 3}, "theta");
  n.require(theta.shape[1], Relation::kEquals, rank, "dimension 1 of theta");
  n.require(theta.shape[2], Relation::kEquals, rank + 1, "dimension 2 of theta");
  const auto column = [&](int index) { return theta.item(2, index).followed_by(rank); };
  Formula grid = column(rank);
  for (int axis = 0; axis < rank; ++axis) {
    const Dim& size = shape[axis + 2];
    const Formula centred = (Formula::iota(n, size) * 2 - (size - 1)).as_float();
    const Formula at = centred / (n.flag("align_corners") ? max(size - 1, 1) : size);
    grid = grid + column(rank - 1 - axis) * at.followed_by(rank - 1 - axis);
  }
  return grid.moved(1, rank + 1).as(n.input(0).type);
}

/// Samples each tap of each window, and then convolves those with a filter that is one row high.
Value deform_conv(Node& n) {
  const Formula x(n, n.input(0));
  const Formula filter(n, n.input(1));
  const Shape image = spatial_shape(x);
  const int rank = x.rank() - 2;
  check_rank(filter, {x.rank(), x.rank()}, "the filter");
  n.ignore("kernel_shape");  // it repeats the filter's shape
  const Window window = read_window(n, spatial_shape(filter));
  const Shape places = count_places(n, window, image);
  const Dim& batch = x.shape[0];
  const Dim taps = element_count(spatial_shape(filter));
  const Dim count = element_count(places);
  const Dim groups = n.integer("offset_group", 1);
  n.require(groups, Relation::kAtLeast, 1, "offset_group");

  // The points are [batch, count, taps, groups].
  const auto by_point = [&](const Value& values, int each) {
    return Formula(n, DataType::kFloat32, values)
        .reshaped({batch, groups, taps, each, count})
        .transposed({3, 0, 4, 2, 1});
  };
  const Formula offsets = by_point(n.input(2), rank);
  const std::vector<Formula> coordinates = tap_coordinates(n, window, places);
  std::vector<Taps> axes;
  axes.reserve(rank);
  for (int axis = 0; axis < rank; ++axis) {
    axes.push_back(taps_at(offsets.item(0, axis) + coordinates[axis].moved(0, 1).followed_by(1), image[axis], {}));
  }
  if (n.optional_input(4)) axes[0].weights = axes[0].weights * by_point(n.input(4), 1);
  const Formula grouped = x.as_float().reshaped(concatenated({batch * groups, floor_div(x.shape[1], groups)}, image));
  const Formula items = Formula::iota(n, batch * groups).reshaped({batch, 1, 1, groups});
  const Formula columns = sample(grouped, items, axes).reshaped({batch, count, taps, x.shape[1]});

  const Formula row = filter.as_float().reshaped({filter.shape[0], filter.shape[1], 1, taps});
  const std::optional<Value> bias = n.optional_input(3) ? std::optional(n.cast(n.input(3), row.type)) : std::nullopt;
  const Formula y(n,
                  n.call("conv2d", {columns, row, bias}, {{"groups", n.integer("group", 1)}, {"inputLayout", "nhwc"}}));
  return y.reshaped(concatenated(concatenated({batch}, places), {filter.shape[0]})).moved(rank + 1, 1).as(x.type);
}

// Pools over regions. Their points are [regions, rows, columns].

/// The regions' corners as [regions, 1, 1, 4]: left, top, right and bottom, in the image's pixels.
Formula read_corners(Node& n, int64_t columns) {
  check_rank(n.input(0), {4, 4}, "the input");
  check_rank(n.input(1), {2, 2}, "rois");
  const Formula rois(n, DataType::kFloat32, n.input(1));
  n.require(rois.shape[1], Relation::kEquals, columns, "dimension 1 of rois");
  return rois.sliced(1, columns - 4, 4).reshaped({rois.shape[0], 1, 1, 4}) * n.real("spatial_scale", 1);
}

/// The numbers of the bins along an axis.
Formula bin_numbers(Node& n, int axis, const Dim& count) {
  n.require(count, Relation::kAtLeast, 1, "the size of the result");
  return Formula::iota(n, count, DataType::kFloat32).followed_by(1 - axis);
}

/// The numbers of as many taps as the region that needs the most: [taps, 1, 1, 1].
Formula tap_numbers(Node& n, const Formula& counts) {
  const Dim most = max(n.read_sizes(counts.apply("reduceMax").as_index())[0], 1);
  n.require(most, Relation::kAtMost, kMaxUnrolled, "the number of samples along a side of a bin");
  return Formula::iota(n, most, DataType::kFloat32).followed_by(3);
}

Value pool_regions(Node& n, const Formula& items, const std::vector<Taps>& axes, std::string_view reduction) {
  const Formula x(n, n.input(0));
  const Formula column = items.as_index().reshaped({n.input(1).shape[0], 1, 1});
  const Formula checked(n, n.call("gather", {Formula::iota(n, x.shape[0]), column}, {{"outOfRange", "error"}}));
  return sample(x, checked, axes, reduction).moved(3, 1);
}

/// The sum of samples at most one element apart, which reach only one more element than there are of them.
Taps summed_taps(const Formula& at, const Formula& is_used) {
  const Formula elements = Formula::iota(at.emitter(), at.shape[0] + 1, at.type).followed_by(3) + floor(at.item(0, 0));
  const Formula distances = abs(elements.reshaped(concatenated({elements.shape[0], 1}, at.item(0, 0).shape)) - at);
  const Formula weights = Kernel{}.weight(distances).where(is_used, 0).reduced("reduceSum", 1);
  return {elements.where(weights > 0, -1).as_index(), weights};
}

Taps aligned_taps(Node& n, const Formula& corners, int axis, bool averages) {
  const Dim& size = n.input(0).shape[axis + 2];
  const Dim bins = n.integer(axis == 0 ? "output_height" : "output_width", 1);
  const int64_t ratio = n.integer("sampling_ratio", 0);
  const bool shifts = n.opset() >= 16 &&
                      n.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Formula shifted = shifts ? corners - 0.5 : corners;
  const Formula start = shifted.item(3, 1 - axis);
  const Formula length = shifted.item(3, 3 - axis) - start;
  const Formula bin = (shifts ? length : length.at_least(1)) / bins;
  const Formula count = ratio > 0 ? bin.like(ratio) : ceil(bin);

  // Where a region has fewer samples than another, a maximum repeats its last, and an average adds zeros.
  Formula number = tap_numbers(n, count);
  if (!averages) number = number.at_most(count.at_least(1) - 1);
  const Formula at = start + bin_numbers(n, axis, bins) * bin + (number + 0.5) * bin / count.at_least(1);
  const Formula is_used = (number < count).with("logicalAnd", at.equals(at.clamped(-1, size)));
  if (averages && ratio <= 0) {
    const auto [positions, weights] = summed_taps(at.clamped(0, size - 1), is_used);
    return {positions, weights / count.at_least(1)};
  }
  const auto [positions, weights] = taps_at(at.clamped(0, size - 1), size, {});
  const Shape shape = concatenated({at.shape[0] * 2}, pick(at.shape, {1, 2, 3}));
  return {positions.where(is_used, -1).reshaped(shape),
          (averages ? weights / count.at_least(1) : weights).reshaped(shape)};
}

Value roi_align(Node& n) {
  const Formula corners = read_corners(n, 4);
  // ONNX's maximum is over the weighted neighbours of the samples, not over their sums.
  const bool averages = n.choice("mode", {"avg", "max"}) == "avg";
  const std::vector axes = {aligned_taps(n, corners, 0, averages), aligned_taps(n, corners, 1, averages)};
  return pool_regions(n, {n, n.input(2)}, axes, averages ? "add" : "max");
}

Value max_roi_pool(Node& n) {
  const Formula exact = read_corners(n, 5);
  const Formula corners = floor(abs(exact) + 0.5) * exact.apply("sign");
  n.required<Extents>("pooled_shape");
  const Shape bins = list_attribute(n, "pooled_shape", 2, 1);
  std::vector<Taps> axes;
  for (const int axis : {0, 1}) {
    const Dim& size = n.input(0).shape[axis + 2];
    const Formula start = corners.item(3, 1 - axis);
    const Formula bin = (corners.item(3, 3 - axis) - start + 1).at_least(1) / bins[axis];
    const Formula number = bin_numbers(n, axis, bins[axis]);
    const Formula first = (floor(number * bin) + start).clamped(0, size);
    const Formula end = (ceil((number + 1) * bin) + start).clamped(0, size);
    const Formula taps = tap_numbers(n, end - first);
    axes.push_back(
        {(first + taps).at_most(end - 1).where(first < end, -1).as_index(), taps.like(1).expanded(taps.shape)});
  }
  return pool_regions(n, Formula(n, n.input(1)).item(1, 0), axes, "max");
}

}  // namespace

Converters sampling_converters() {
  return {{"AffineGrid", affine_grid},
          {"DeformConv", deform_conv},
          {"GridSample", grid_sample},
          {"MaxRoiPool", max_roi_pool},
          {"RoiAlign", roi_align}};
}

}  // namespace weft::onnx
