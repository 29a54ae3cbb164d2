// Pooling, and the operators that undo a window's work. Every pool can take its axes one after another.
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/window.h"

namespace weft::onnx {
namespace {

Shape kernel_shape(Node& n) {
  n.required<Extents>("kernel_shape");
  return list_attribute(n, "kernel_shape", spatial_shape(n.input(0)).size(), 1);
}

Window declared_window(Node& n) { return read_window(n, kernel_shape(n), spatial_shape(n.input(0))); }

/// Applies ceil_mode. Rounding up is stride - 1 more padding, except that ONNX drops a window that would start past the
/// input.
Window rounded(Node& n, Window window) {
  if (!n.flag("ceil_mode") || is_same(read_auto_pad(n))) return window;
  for (Slide& slide : window) slide.after = min(slide.after + slide.stride, slide.reach()) - 1;
  return window;
}

Formula pool(std::string_view op, const Formula& x, const Window& window) {
  if (window.size() <= 2) {
    const Window plane = to_image(window);
    const Options options =
        concatenated(image_options(plane), {{"windowDimensions", Shape{plane[0].size, plane[1].size}}});
    return from_image(to_image(x).apply(op, options), x.rank());
  }
  const Formula wide = x.type == DataType::kFloat16 ? x.as_float() : x;
  const Formula planes =
      from_planes(pool(op, to_planes(wide), {window.begin() + 1, window.end()}), x.shape[0], x.shape[2]);
  Shape shape = planes.shape;
  const Formula y =
      pool(op, planes.reshaped({shape[0], shape[1], shape[2], count_between(shape, 3, x.rank())}), {window[0], {}});
  shape[2] = y.shape[2];
  return y.reshaped(shape).as(x.type);
}

/// WebNN's average leaves padding out, so the part that counts, which is that of `counted`, becomes data.
Formula average_with_zeros(const Formula& x, Window window, const Window& counted) {
  Shape offsets(2, 0);
  Shape shape = x.shape;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    offsets.push_back(counted[axis].before);
    shape[axis + 2] = counted[axis].padded(shape[axis + 2]);
    window[axis].before = 0;
    window[axis].after = max(window[axis].after - counted[axis].after, 0);
  }
  return pool("averagePool2d", x.framed(offsets, shape), window);
}

Value average_pool(Node& n) {
  const Formula x(n, n.input(0));
  const Window declared = declared_window(n);
  const Window window = rounded(n, declared);
  if (!n.flag("count_include_pad")) return pool("averagePool2d", x, window);
  // ONNX's reference counts what hangs over the declared padding, while PyTorch and ONNX Runtime don't. A model that
  // dilates can't have come from PyTorch, so there is no telling which it means.
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const Dim& input = x.shape[axis + 2];
    if (window[axis].dilation != 1 && window[axis].places(input) != declared[axis].places(input)) {
      fail(ErrorCode::kNotSupported, "ceil_mode with both dilations and count_include_pad is not supported");
    }
  }
  return average_with_zeros(x, window, declared);
}

/// The norm of order `p`, given a function that sums.
Value norm(const Formula& x, int64_t p, const auto& sum) {
  if (p < 1) fail("p is {}, but must be at least 1", p);
  return sum(abs(x.as_float()).with("pow", p)).with("pow", 1 / static_cast<double>(p)).as(x.type);
}

Value lp_pool(Node& n) {
  const Formula x(n, n.input(0));
  const Window window = rounded(n, declared_window(n));
  const int64_t p = n.integer("p", 2);
  if (p == 2) return pool("l2Pool2d", x, window);
  return norm(x, p, [&](const Formula& powers) {
    return average_with_zeros(powers, window, window) * element_count(kernel_shape(n));
  });
}

Value global_lp_pool(Node& n) {
  const Formula x(n, n.input(0));
  const Options image = {{"axes", to_option(axis_range(2, x.rank()))}, {"keepDimensions", true}};
  const int64_t p = n.integer("p", 2);
  if (p == 1 || p == 2) return x.apply(norm_reduction(n), image);
  return norm(x, p, [&](const Formula& powers) { return powers.apply("reduceSum", image); });
}

/// Where the first maximum of each window lies in the flattened input. Going from the last axis to the first finds it.
Value max_positions(Node& n, Formula x, const Window& window, bool column_major) {
  const Shape input = x.shape;
  const int rank = x.rank();
  const Shape places = count_places(n, window, spatial_shape(x));
  std::optional<Formula> found;
  for (int axis = rank - 1; axis >= 2; --axis) {
    const Slide& slide = window[axis - 2];
    const Dim& count = places[axis - 2];
    // Taps in the padding repeat the first that isn't.
    const Formula all = slide.positions(n, count);
    const Formula inside = all.where(all.equals(all.clamped(0, input[axis] - 1)), input[axis]);
    const Formula taps = inside.where(inside < input[axis], inside.reduced("reduceMin", 0)).at_most(input[axis] - 1);
    const Formula values = x.gathered(axis, taps);
    const Formula entry =
        values.position_of_largest(axis) * count + Formula::iota(n, count).followed_by(rank - 1 - axis);
    const Formula position = taps.reshaped({slide.size * count}).gathered(0, entry);
    const Formula offset =
        position * (column_major ? count_between(input, 2, axis) : count_between(input, axis + 1, rank));
    found = found ? offset + n.call("gatherElements", {*found, position}, {{"axis", axis}}) : offset;
    x = values.reduced("reduceMax", axis);
  }
  const Formula image = Formula::iota(n, input[0] * input[1]).reshaped({input[0], input[1]}).followed_by(rank - 2);
  return image * count_between(input, 2, rank) + found.value();
}

Values max_pool(Node& n) {
  const Formula x(n, n.input(0));
  const Window window = rounded(n, declared_window(n));
  const bool column_major = n.flag("storage_order");
  Values results = {pool("maxPool2d", x, window)};
  if (n.output_count() > 1) results.push_back(n.reshape(max_positions(n, x, window, column_major), results[0].shape));
  return results;
}

/// Zeros of `shape`, with `rows` written at `positions` of the first axis.
Formula scatter_rows(Node& n, const Shape& shape, const Formula& positions, const Formula& rows,
                     const Options& options) {
  const Formula column = positions.reshaped({element_count(positions.shape), 1});
  return {n, n.call("scatterND", {rows.like(0).expanded(shape), column, rows}, options)};
}

Value max_unpool(Node& n) {
  const Formula x(n, n.input(0));
  const Window window = read_window(n, kernel_shape(n));
  Shape shape = x.shape;
  for (size_t axis = 0; axis < window.size(); ++axis)
    shape[axis + 2] = window[axis].span(shape[axis + 2]) - window[axis].padded(0);
  if (n.optional_input(2)) shape = n.sizes_input(2);
  if (shape.size() != x.shape.size()) fail("output_shape is {}, but must have the input's rank, {}", shape, x.rank());
  return scatter_rows(n, {element_count(shape)}, {n, n.input(1)}, x.reshaped({element_count(x.shape)}),
                      {{"outOfRange", "error"}})
      .reshaped(shape);
}

Value col2im(Node& n) {
  const Formula x(n, n.input(0));
  check_rank(x, {3, 3}, "the input");
  const Shape image = n.sizes_input(1);
  const Shape block = n.sizes_input(2);
  if (image.empty() || image.size() != block.size())
    fail("image_shape {} and block_shape {} must have an item for each axis", image, block);
  const Window window = read_window(n, block);
  const Shape places = count_places(n, window, image);
  const Dim taps = element_count(block);
  const Dim channels = floor_div(x.shape[1], taps);
  n.require(x.shape[2], Relation::kEquals, element_count(places), "the number of blocks");

  // Whatever falls in the padding goes to one more pixel, which is then dropped.
  const Dim pixels = element_count(image);
  const std::vector<Formula> coordinates = tap_coordinates(n, window, places);
  Formula pixel = coordinates[0].like(0);
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const Formula& at = coordinates[axis];
    pixel = (pixel * image[axis] + at).where(at.equals(at.clamped(0, image[axis] - 1)), pixels).at_most(pixels);
  }
  const Dim planes = x.shape[0] * channels;
  const Formula wide = x.type == DataType::kFloat16 ? x.as_float() : x;
  const Formula rows = wide.reshaped({planes, taps * x.shape[2]}).moved(0, 1);
  const Formula sums = scatter_rows(n, {pixels + 1, planes}, pixel, rows, {{"reduction", "add"}}).sliced(0, 0, pixels);
  return sums.moved(1, 0).reshaped(concatenated({x.shape[0], channels}, image)).as(x.type);
}

}  // namespace

Converters pooling_converters() {
  return {{"AveragePool", average_pool}, {"Col2Im", col2im},    {"GlobalLpPool", global_lp_pool},
          {"LpPool", lp_pool},           {"MaxPool", max_pool}, {"MaxUnpool", max_unpool}};
}

}  // namespace weft::onnx
