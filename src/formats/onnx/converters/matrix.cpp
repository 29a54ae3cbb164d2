// Matrix products.
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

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
  Axes order = axis_range(0, a.rank());
  if (transposes_a && last > 0) std::swap(order[last - 1], order[last]);
  const Value rows = n.call("transpose", {a}, {{"permutation", to_option(order)}});
  Shape shape = rows.shape;
  const Value product =
      n.call("gemm", {n.reshape(rows, {count_between(shape, 0, last), shape[last]}), n.input(1)}, options);
  shape[last] = product.shape[1];
  const Value y = n.reshape(product, shape);
  return c ? n.call("add", {y, n.expand(n.call_with("mul", *c, beta), shape)}) : y;
}

/// As in NumPy, a vector is a row on the left and a column on the right, and that axis is then dropped.
Value matmul(Node& n) {
  const Value& a = n.input(0);
  const Value& b = n.input(1);
  const Value product = n.call(
      "matmul", {a.rank() == 1 ? n.reshape(a, {1, a.shape[0]}) : a, b.rank() == 1 ? n.reshape(b, {b.shape[0], 1}) : b});
  Shape shape = product.shape;
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return n.reshape(product, shape);
}

}  // namespace

Converters matrix_converters() { return {{"Gemm", gemm}, {"MatMul", matmul}}; }

}  // namespace weft::onnx
