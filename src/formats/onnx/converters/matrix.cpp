// Matrix products.
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

Value gemm(Node& n) {
  return n.call("gemm", {n.input(0), n.input(1), n.optional_input(2)},
                {{"alpha", n.real("alpha", 1)},
                 {"beta", n.real("beta", 1)},
                 {"aTranspose", n.flag("transA")},
                 {"bTranspose", n.flag("transB")}});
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
