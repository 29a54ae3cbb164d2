// Matrix products.
#include <numeric>
#include <utility>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

/// Row `i` of `a` times row `j` of `b`, where both have `depth` columns.
double dot(const std::vector<double>& a, int64_t i, const std::vector<double>& b, int64_t j, int64_t depth) {
  return std::inner_product(a.begin() + i * depth, a.begin() + (i + 1) * depth, b.begin() + j * depth, 0.0);
}

/// Every matrix of a stack, each transposed if asked.
std::vector<double> load_matrices(const Tensor& tensor, bool transposed) {
  Axes order = axis_range(0, static_cast<int>(tensor.extents().size()));
  if (transposed) std::swap(order.end()[-2], order.end()[-1]);
  return load_transposed<double>(tensor, order);
}

Extents batch_extents(const Tensor& tensor) { return {tensor.extents().begin(), tensor.extents().end() - 2}; }

void matmul(const Step& step) {
  Tensor& result = step.result();
  const int64_t rows = result.extents().end()[-2];
  const int64_t columns = result.extents().back();
  const int64_t depth = step.input(0).extents().back();
  const std::vector<double> a = load_matrices(step.input(0), false);
  const std::vector<double> b = load_matrices(step.input(1), true);
  const Offsets a_matrix = broadcast_offsets(batch_extents(step.input(0)), batch_extents(result));
  const Offsets b_matrix = broadcast_offsets(batch_extents(step.input(1)), batch_extents(result));

  int64_t next = 0;
  for (size_t batch = 0; batch < a_matrix.size(); ++batch) {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        store(result, next++, dot(a, a_matrix[batch] * rows + i, b, b_matrix[batch] * columns + j, depth));
      }
    }
  }
}

void gemm(const Step& step) {
  Tensor& result = step.result();
  const int64_t columns = result.extents()[1];
  const int64_t depth = step.input(0).extents()[step.call.flag("aTranspose") ? 0 : 1];
  const std::vector<double> a = load_matrices(step.input(0), step.call.flag("aTranspose"));
  const std::vector<double> b = load_matrices(step.input(1), !step.call.flag("bTranspose"));
  const std::vector<double> c = step.operand_or("c", 0, result.extents());
  const double alpha = step.call.real("alpha");
  const double beta = step.call.real("beta");

  for (int64_t i = 0; i < result.size(); ++i) {
    store(result, i, alpha * dot(a, i / columns, b, i % columns, depth) + beta * c[i]);
  }
}

}  // namespace

Rules matrix_rules() { return {{"matmul", matmul}, {"gemm", gemm}}; }

}  // namespace weft::reference
