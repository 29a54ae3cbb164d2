#include "formats/onnx/converters/positions.h"

namespace weft::onnx {

Shape read_counts(Node& n, const Value& counts) {
  Shape sizes = n.read_sizes(counts);
  for (Dim& size : sizes) size = max(size, 0);
  return sizes;
}

std::optional<RunTimeAxes> RunTimeAxes::of(Node& n, size_t index, int rank) {
  const std::optional<Value> given = n.optional_input(index);
  if (!given || given->constant || element_count(given->shape) == 0) return std::nullopt;
  RunTimeAxes axes(n, flattened(n, *given), rank);
  const Value distinct = n.call("reduceSum", {n.cast(axes.listed(), DataType::kInt64)});
  n.require(n.read_sizes(distinct)[0], Relation::kEquals, axes.count(), "the number of distinct axes");
  return axes;
}

Value RunTimeAxes::spread(const Value& items, const Value& others) const {
  return n_->call("scatterElements", {n_->expand(others, {rank_}), axes_, items}, {{"outOfRange", "error"}});
}

Value RunTimeAxes::listed() const {
  return spread(n_->expand(n_->scalar(DataType::kUint8, 1), axes_.shape), n_->scalar(DataType::kUint8, 0));
}

Value RunTimeAxes::unlisted() const {
  const Dim others = rank_ - known_size(count(), "the number of axes");
  return n_->call_many("topK", {listed()}, {{"k", Shape{others}}, {"largest", false}})[1];
}

Axes listed_axes(Node& n, size_t index, int count) {
  const Axes first = axis_range(0, count);
  return normalize_axes(n.constant_list("axes", index).value_or(Extents(first.begin(), first.end())),
                        n.input(0).rank());
}

int64_t known_size(const Dim& size, std::string_view subject) {
  if (!size.constant())
    fail(ErrorCode::kNotSupported, "{} is {}; one that is not fixed is not supported", subject, size);
  return size.evaluate({});
}

}  // namespace weft::onnx
