#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

/// Each row is a step of some twenty operators.
constexpr int64_t kMaxDeterminantRows = 512;

/// Gaussian elimination with partial pivoting. Each step takes out the first column and the row with its largest
/// element.
Value determinant(Node& n) {
  const Value& x = n.input(0);
  check_rank(x, {2, kMaxRank}, "the input");
  const int64_t size = known_size(x.shape.back(), "the size of the matrices");
  if (size > kMaxDeterminantRows) {
    fail(ErrorCode::kNotSupported, "matrices of {} rows are not supported; up to {} are", size, kMaxDeterminantRows);
  }
  n.require(x.shape[x.rank() - 2], Relation::kEquals, size, "the number of rows");
  const Shape leading = pick(x.shape, axis_range(0, x.rank() - 2));
  const Dim batch = element_count(leading);
  Value matrix = n.reshape(n.cast(x, DataType::kFloat32), {batch, size, size});
  Value product = n.expand(n.scalar(DataType::kFloat32, 1), {batch, 1, 1});
  for (int64_t rows = size; rows > 0; --rows) {
    const Value chosen = n.call("argMax", {n.call("abs", {part_of(n, matrix, 2, 0, 1)})},
                                {{"axis", 1}, {"keepDimensions", true}, {"outputDataType", DataType::kInt64}});
    const Value pivot_row = n.call("gatherElements", {matrix, n.expand(chosen, {batch, 1, rows})}, {{"axis", 1}});
    const Value pivot = part_of(n, pivot_row, 2, 0, 1);
    // The first row takes the chosen one's place, and an exchange of rows changes the sign.
    product =
        n.call("mul", {product, n.call("where", {n.call_with("equal", chosen, 0), pivot, n.call("neg", {pivot})})});
    const Value is_chosen = n.call("equal", {count_up(n, rows, 2), chosen});
    const Value rest = part_of(n, n.call("where", {is_chosen, part_of(n, matrix, 1, 0, 1), matrix}), 1, 1, rows - 1);
    const Value divisor = n.call("where", {n.call_with("equal", pivot, 0), n.scalar(pivot.type, 1), pivot});
    const Value factors = n.call("div", {part_of(n, rest, 2, 0, 1), divisor});
    matrix = part_of(n, n.call("sub", {rest, n.call("mul", {factors, pivot_row})}), 2, 1, rows - 1);
  }
  return n.cast(n.reshape(product, leading), x.type);
}

}  // namespace

Converters determinant_converters() { return {{"Det", determinant}}; }

}  // namespace weft::onnx
