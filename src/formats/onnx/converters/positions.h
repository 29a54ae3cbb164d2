// Sizes, positions and axes as int64 tensors, for converters that compute with them in the run.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "formats/onnx/converters/arranging.h"

namespace weft::onnx {

inline Value size_vector(Node& n, const Shape& sizes) {
  return n.sizes({DataType::kInt64, {std::ssize(sizes)}}, sizes);
}
/// The sizes in `counts`, with 0 for a negative one.
Shape read_counts(Node& n, const Value& counts);

inline Value flattened(Node& n, const Value& x) { return n.reshape(x, {element_count(x.shape)}); }

/// A list of axes whose items are known only in the run. The builder needs constant axes, so a converter spreads its
/// arguments over all the axes, with values that change nothing on those not listed.
class RunTimeAxes {
 public:
  /// Input `index`, unless it is absent, empty or constant.
  static std::optional<RunTimeAxes> of(Node& n, size_t index, int rank);

  [[nodiscard]] const Dim& count() const { return axes_.shape[0]; }
  /// For each axis, its item of `items` if it is listed, and otherwise `others`, which broadcasts.
  [[nodiscard]] Value spread(const Value& items, const Value& others) const;
  /// For each axis, whether it is listed.
  [[nodiscard]] Value listed() const;
  /// The axes that are not, ascending.
  [[nodiscard]] Value unlisted() const;

 private:
  RunTimeAxes(Node& n, Value axes, int rank) : n_(&n), axes_(std::move(axes)), rank_(rank) {}

  Node* n_;
  Value axes_;
  int rank_;
};

/// The axes that a list of `count` items applies to: the constant ones in input `index`, or else the first ones.
Axes listed_axes(Node& n, size_t index, int count);

/// The value of a size that decides a rank or how many operators there are.
int64_t known_size(const Dim& size, std::string_view subject);

}  // namespace weft::onnx
