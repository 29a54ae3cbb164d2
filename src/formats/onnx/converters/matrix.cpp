// Matrix products.
#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"
#include "formats/onnx/converters/probabilities.h"

namespace weft::onnx {

Value gemm(Node& n) {
  const Value& a = n.input(0);
  const double beta = n.real("beta", 1);
  const std::optional<Value> c = beta == 0 ? std::nullopt : n.optional_input(2);
  const bool transposes_a = n.flag("transA");
  Options options = {{"alpha", n.real("alpha", 1)}, {"beta", beta}, {"bTranspose", n.flag("transB")}};
  if (a.rank() == 2) {
    options.emplace_back("aTranspose", transposes_a);
    return n.call("gemm", {a, n.input(1), c}, options);
  }

  // Since opset 29 A may have any rank, and each of its rows is multiplied by the same B.
  check_rank(a, {.min = 1}, "A");
  const int last = a.rank() - 1;
  const Value rows = transposes_a && last > 0 ? transposed(n, a) : a;
  Shape shape = rows.shape;
  const Value product =
      n.call("gemm", {n.reshape(rows, {count_between(shape, 0, last), shape[last]}), n.input(1)}, options);
  shape[last] = product.shape[1];
  const Value y = n.reshape(product, shape);
  return c ? n.call("add", {y, n.expand(n.call_with("mul", *c, beta), shape)}) : y;
}

Value as_matrices(Node& n, const Value& a, const Value& b,
                  const std::function<Value(const Value&, const Value&)>& multiply) {
  check_rank(a, {.min = 1}, "A");
  check_rank(b, {.min = 1}, "B");
  const Value product =
      multiply(a.rank() == 1 ? n.reshape(a, {1, a.shape[0]}) : a, b.rank() == 1 ? n.reshape(b, {b.shape[0], 1}) : b);
  Shape shape = product.shape;
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return n.reshape(product, shape);
}

Value multiply_matrices(Node& n, const Value& a, const Value& b) {
  return as_matrices(n, a, b, [&](const Value& left, const Value& right) {
    if (const auto wide = right.type == left.type ? unrounded_probabilities(n, left) : std::nullopt) {
      return n.cast(n.call("matmul", {wide, widened(n, right)}), left.type);
    }
    if (is_float(left.type)) return n.call("matmul", {left, right});
    // WebNN multiplies only floats, so this sums the terms, laid out as [row, inner, column].
    Shape shape = right.shape;
    n.require(shape[right.rank() - 2], Relation::kEquals, left.shape.back(), "the row count of B");
    shape.insert(shape.end() - 2, 1);
    const Value terms = n.call("mul", {n.reshape(left, concatenated(left.shape, {1})), n.reshape(right, shape)});
    return n.call("reduceSum", {terms}, {{"axes", Shape{terms.rank() - 2}}});
  });
}

Converters matrix_converters() {
  return {
      {"Einsum", einsum},
      {"Gemm", gemm},
      {"MatMul", [](Node& n) { return multiply_matrices(n, n.input(0), n.input(1)); }},
  };
}

}  // namespace weft::onnx
