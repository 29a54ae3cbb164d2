// Fourier transforms, and the windows and filter banks that go with them.
#include <numbers>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/formula.h"

namespace weft::onnx {
namespace {

Dim one_size(Node& n, size_t index, std::string_view name, int64_t least) {
  const Shape sizes = n.sizes_input(index);
  if (sizes.size() != 1) fail("{} is {}, but must be one number", name, sizes);
  n.require(sizes[0], Relation::kAtLeast, least, name);
  return sizes[0];
}

Dim unique_bins(const Dim& length) { return floor_div(length, 2) + 1; }

/// Of [outer, inner, samples, 1 or 2], which is first cut or padded to `length` samples.
Formula fourier_transform(Node& n, const Formula& x, const Dim& length, bool inverse, bool one_sided) {
  n.require(x.shape[3], Relation::kAtLeast, 1, "the input's last dimension");
  n.require(x.shape[3], Relation::kAtMost, 2, "the input's last dimension");
  Formula signal = x.framed(Shape(4, 0), {x.shape[0], x.shape[1], length, 2});
  if (inverse && one_sided) {
    // Each bin stands for its mirror image too, whose real part is the same, unless it is its own.
    const Formula twice = Formula::iota(n, length).followed_by(1) * 2;
    const Formula count = signal.like(1).where(twice.equals(0).with("logicalOr", twice.equals(length)), 2);
    signal = (signal * count).where(twice < length + 1, 0);
  }
  const Formula y = signal.apply("dft", {{"inverse", inverse}});
  if (!one_sided) return y;
  return inverse ? y.sliced(3, 0, 1) : y.sliced(2, 0, unique_bins(length));
}

/// As an int64 scalar that counts from the first axis.
Formula signal_axis(Node& n, int rank) {
  const Value given = n.optional_input(2) ? n.reshape(n.input(2), {})
                                          : n.scalar(DataType::kInt64, n.integer("axis", n.opset() < 20 ? 1 : -2));
  const Formula axis(n, DataType::kInt64, given);
  return (axis + rank).where(axis.equals(axis.clamped(-rank, -1)), axis);
}

Value dft(Node& n) {
  const Formula x(n, DataType::kFloat32, n.input(0));
  check_rank(x, {.min = 2}, "the input");
  const int last = x.rank() - 1;
  // Only the run may know the axis, so what depends on it is looked up.
  const Formula axis = signal_axis(n, x.rank());
  const auto by_axis = [&](const auto& size_for) {
    Shape sizes;
    for (int i = 0; i < last; ++i) sizes.push_back(size_for(i));
    const Value table = n.sizes({DataType::kInt64, {last}}, sizes);
    return n.read_sizes(n.call("gather", {table, axis}, {{"outOfRange", "error"}}))[0];
  };
  const Dim outer = by_axis([&](int i) { return count_between(x.shape, 0, i); });
  const Dim samples = by_axis([&](int i) { return x.shape[i]; });
  const Dim inner = by_axis([&](int i) { return count_between(x.shape, i + 1, last); });

  const bool inverse = n.flag("inverse");
  const bool one_sided = n.flag("onesided");
  Dim length = inverse && one_sided ? (samples - 1) * 2 : samples;
  if (n.optional_input(1)) length = one_size(n, 1, "dft_length", 1);
  const Formula y =
      fourier_transform(n, x.reshaped({outer, samples, inner, x.shape[last]}).moved(1, 2), length, inverse, one_sided);
  Shape shape;
  for (int at = 0; at < last; ++at) {
    shape.push_back(y.shape[2] == samples ? x.shape[at]
                                          : by_axis([&](int i) { return i == at ? y.shape[2] : x.shape[at]; }));
  }
  return y.moved(2, 1).reshaped(concatenated(shape, {y.shape[3]})).as(n.input(0).type);
}

Value stft(Node& n) {
  check_rank(n.input(0), {2, 3}, "the signal");  // PyTorch leaves out the last axis of a real one
  const Formula x = Formula(n, DataType::kFloat32, n.input(0)).followed_by(3 - n.input(0).rank());
  const Dim step = one_size(n, 1, "frame_step", 1);
  const std::optional<Value> window = n.optional_input(2);
  Dim length = window ? element_count(window->shape) : x.shape[1];
  if (n.optional_input(3)) {
    const Dim given = one_size(n, 3, "frame_length", 1);
    if (!window) length = given;
    n.require(given, Relation::kEquals, length, "beside a window, frame_length");
  }
  n.require(x.shape[1], Relation::kAtLeast, length, "the length of the signal");
  const Formula starts = Formula::iota(n, floor_div(x.shape[1] - length, step) + 1) * step;
  Formula frames = x.gathered(1, starts.followed_by(1) + Formula::iota(n, length));
  if (window) frames = frames * n.reshape(*window, {length, 1});
  return fourier_transform(n, frames, length, false, n.flag("onesided", true)).as(n.input(0).type);
}

Value to_output_type(Node& n, const Formula& y) {
  const InnerType type = inner_type(n.integer("output_datatype", 1));
  return typed(y.as(type.storage), type);
}

/// sin(pi * i / period)^2. The other windows are polynomials in it, and so stay accurate at their ends.
Formula hann(Node& n) {
  const Dim size = one_size(n, 0, "size", 0);
  const Dim period = n.flag("periodic", true) ? size : size - 1;
  const Formula index = Formula::iota(n, size);
  const Formula sine = (index.at_most(index.like(period) - index).as_float() / period * std::numbers::pi).apply("sin");
  return sine * sine;
}

Value hann_window(Node& n) { return to_output_type(n, hann(n)); }

Value hamming_window(Node& n) {
  const bool is_old = n.opset() < 29;
  const double alpha = is_old ? 25.0 / 46 : n.real("alpha", 0.54F);
  const double beta = is_old ? 21.0 / 46 : n.real("beta", 0.46F);
  return to_output_type(n, hann(n) * (2 * beta) + (alpha - beta));
}

Value blackman_window(Node& n) {
  const Formula raised = hann(n);
  return to_output_type(n, (raised * 0.64 + 0.36) * raised);
}

Value mel_weight_matrix(Node& n) {
  const Dim bands = one_size(n, 0, "num_mel_bins", 0);
  const Dim length = one_size(n, 1, "dft_length", 0);
  const auto real = [&](size_t index) { return Formula(n, DataType::kFloat32, n.reshape(n.input(index), {})); };
  // Even steps in mels are even ratios of the frequency plus 700 Hz.
  const Formula low = real(3) + 700;
  const Formula share = Formula::iota(n, bands + 2, DataType::kFloat32) / (bands + 2);
  const Formula hertz = (((real(4) + 700) / low).with("pow", share) - 1) * low + real(3);
  const Formula edges = floor(hertz * (length + 1) / real(2));
  const Formula centre = edges.sliced(0, 1, bands);
  const Formula bin = Formula::iota(n, unique_bins(length), DataType::kFloat32).followed_by(1);
  const Formula foot = edges.sliced(0, 0, bands).where(bin < centre, edges.sliced(0, 2, bands));
  const Formula width = abs(foot - centre).at_least(1);
  return to_output_type(n, (width - abs(bin - centre)).at_least(0) / width);
}

}  // namespace

Converters signal_converters() {
  return {{"BlackmanWindow", blackman_window},    {"DFT", dft},
          {"HammingWindow", hamming_window},      {"HannWindow", hann_window},
          {"MelWeightMatrix", mel_weight_matrix}, {"STFT", stft}};
}

}  // namespace weft::onnx
