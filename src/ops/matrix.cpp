#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

/// The rows and columns of the product of the matrices in the last two axes.
Shape product_shape(Check& check, const Shape& a, const Shape& b) {
  check.require(b[b.size() - 2], Relation::kEquals, a.back(), "to multiply a {} by b {}, the row count of b", a, b);
  return {a[a.size() - 2], b.back()};
}

Descriptors infer_matmul(Check& check) {
  const Shape& a = check.operand("a").shape;
  const Shape& b = check.operand("b").shape;
  const Shape batch_a(a.begin(), a.end() - 2);
  const Shape batch_b(b.begin(), b.end() - 2);
  const Shape batch = prim::broadcast_shapes(batch_a, batch_b);
  check.require_broadcast("the batch of a", batch_a, batch);
  check.require_broadcast("the batch of b", batch_b, batch);
  return {{check.input().type, concatenated(batch, product_shape(check, a, b))}};
}

Values lower_matmul(const Lowering& call) { return {matmul(call.operand("a"), call.operand("b"))}; }

Axes orientation(const Call& call, std::string_view flag) { return call.flag(flag) ? Axes{1, 0} : Axes{0, 1}; }

Descriptors infer_gemm(Check& check) {
  const Shape shape = product_shape(check, pick(check.operand("a").shape, orientation(check, "aTranspose")),
                                    pick(check.operand("b").shape, orientation(check, "bTranspose")));
  if (check.has_operand("c")) check.require_broadcast("c", check.operand("c").shape, shape);
  return {{check.input().type, shape}};
}

Value scaled(const Value& x, double factor) { return factor == 1 ? x : x * factor; }

Values lower_gemm(const Lowering& call) {
  const Value a = transpose(widen(call.operand("a")), orientation(call, "aTranspose"));
  const Value b = transpose(widen(call.operand("b")), orientation(call, "bTranspose"));
  Value y = scaled(matmul(a, b), call.real("alpha"));
  if (const Value& c = call.operand("c")) y = y + scaled(widen(c), call.real("beta"));
  return call.narrow(y);
}

}  // namespace

void add_matrix(Table& table) {
  using enum OptionKind;
  table.add("matmul", {{"a", kFloatTypes, {.min = 2}}, {"b", kFloatTypes, {.min = 2}, "a"}}, {}, infer_matmul,
            lower_matmul);
  table.add("gemm", {{"a", kFloatTypes, {2, 2}}, {"b", kFloatTypes, {2, 2}, "a"}, optional_operand("c", {0, 2}, "a")},
            {option("alpha", kDouble, 1.0), option("beta", kDouble, 1.0), option("aTranspose", kBool, false),
             option("bTranspose", kBool, false)},
            infer_gemm, lower_gemm);
}

}  // namespace weft
