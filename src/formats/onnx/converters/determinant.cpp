#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/formula.h"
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
  Formula matrix = Formula(n, x).as_float().reshaped({batch, size, size});
  Formula product = matrix.like(1).expanded({batch, 1, 1});
  for (int64_t rows = size; rows > 0; --rows) {
    const Formula chosen = abs(matrix.sliced(2, 0, 1)).position_of_largest(1).as_index().reshaped({batch, 1, 1});
    const Formula pivot_row(n, n.call("gatherElements", {matrix, chosen.expanded({batch, 1, rows})}, {{"axis", 1}}));
    const Formula pivot = pivot_row.sliced(2, 0, 1);
    // The first row takes the chosen one's place, and an exchange of rows changes the sign.
    product = product * pivot.where(chosen.equals(0), pivot * -1);
    const Formula rest =
        matrix.sliced(1, 0, 1).where(chosen.equals(count_up(n, rows, 2)), matrix).sliced(1, 1, rows - 1);
    const Formula factors = rest.sliced(2, 0, 1) / pivot.like(1).where(pivot.equals(0), pivot);
    matrix = (rest - factors * pivot_row).sliced(2, 1, rows - 1);
  }
  return product.reshaped(leading).as(x.type);
}

}  // namespace

Converters determinant_converters() { return {{"Det", determinant}}; }

}  // namespace weft::onnx
