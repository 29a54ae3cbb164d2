#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/match.h"
#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

/// `value` without its scalar factors, which multiply `scale` instead.
Value strip_scale(Value value, double& scale) {
  while (const auto scaled = with_scalar(value, Opcode::kMul)) {
    if (!std::isnormal(static_cast<float>(scale * scaled->scalar))) break;
    scale *= scaled->scalar;
    value = scaled->value;
  }
  return value;
}

/// Whether `gate` is erf(x / sqrt(2)) + 1.
bool is_gelu_gate(const Value& gate, const Value& x) {
  constexpr double kRounding = 1e-7;  // of the constant to float32
  const auto sum = with_scalar(gate, Opcode::kAdd);
  if (!sum || sum->scalar != 1 || !is_op(sum->value, Opcode::kErf)) return false;
  const auto scaled = with_scalar(sum->value->input(), Opcode::kMul);
  return scaled && scaled->value == x && std::abs(scaled->scalar * std::numbers::sqrt2 - 1) < kRounding;
}

/// x * (erf(x / sqrt(2)) + 1) * 0.5, with the factors in any order.
Value gelu(const Value& node) {
  const auto halved = [](const Value& value) {
    const auto scaled = with_scalar(value, Opcode::kMul);
    return scaled && scaled->scalar == 0.5 ? scaled->value : nullptr;
  };
  const Value whole = halved(node);
  const Value& product = whole ? whole : node;
  if (!is_op(product, Opcode::kMul)) return nullptr;
  for (const int side : {0, 1}) {
    const Value& a = product->input(side);
    const Value& b = product->input(1 - side);
    const Value rest = whole ? a : halved(a);
    if (rest && is_gelu_gate(b, rest)) return map(Opcode::kGelu, {rest});
    if (rest && is_gelu_gate(rest, b)) return map(Opcode::kGelu, {b});
  }
  return nullptr;
}

/// The x of min(max(x, low), high).
Value unclamped(const Value& value, double low, double high) {
  const auto upper = with_scalar(value, Opcode::kMin);
  const auto lower = upper ? with_scalar(upper->value, Opcode::kMax) : std::nullopt;
  return lower && lower->scalar == low && upper->scalar == high ? lower->value : nullptr;
}

/// Whether `gate` is clamp(x + 3, 0, 6) / 6, or clamp(x / 6 + 0.5, 0, 1).
bool is_hard_sigmoid(const Value& gate, const Value& x) {
  const auto sixth_of = [](const Value& value) {
    const auto scaled = with_scalar(value, Opcode::kMul);
    return scaled && static_cast<float>(scaled->scalar) == 1.F / 6 ? scaled->value : nullptr;
  };
  const auto less = [](const Value& value, double term) {
    const auto sum = value ? with_scalar(value, Opcode::kAdd) : std::nullopt;
    return sum && sum->scalar == term ? sum->value : nullptr;
  };
  if (const Value sixfold = sixth_of(gate)) return less(unclamped(sixfold, 0, 6), 3) == x;
  const Value sixth = less(unclamped(gate, 0, 1), 0.5);
  return sixth && sixth_of(sixth) == x;
}

/// x * sigmoid(x), and its piecewise linear kin.
Value swish(const Value& node, const Readers& readers) {
  if (!is_op(node, Opcode::kMul)) return nullptr;
  for (const int side : {0, 1}) {
    const Value& x = node->input(side);
    const Value& gate = node->input(1 - side);
    if (!readers.only_one(gate)) continue;
    if (is_op(gate, Opcode::kSigmoid) && gate->input() == x) return map(Opcode::kSwish, {x});
    if (is_hard_sigmoid(gate, x)) return map(Opcode::kHardSwish, {x});
  }
  return nullptr;
}

const Axes* mean_axes(const Value& value) {
  const auto* reduce = value->as<Reduce>();
  return reduce != nullptr && reduce->reduction == Reduction::kMean ? &reduce->axes : nullptr;
}

/// The x of x - mean(x, axes).
Value uncentered(const Value& value, const Axes& axes) {
  if (!is_op(value, Opcode::kSub)) return nullptr;
  const Value& mean = value->input(1);
  const bool matches = mean_axes(mean) != nullptr && *mean_axes(mean) == axes && mean->input() == value->input(0);
  return matches ? value->input(0) : nullptr;
}

/// d / sqrt(mean(d * d) + epsilon), where d = x - mean(x).
Value normalization(const Value& node) {
  if (!is_op(node, Opcode::kDiv) || !is_op(node->input(1), Opcode::kSqrt)) return nullptr;
  const auto variance = with_scalar(node->input(1)->input(), Opcode::kAdd);
  const Axes* axes = variance ? mean_axes(variance->value) : nullptr;
  if (axes == nullptr) return nullptr;
  const Value& square = variance->value->input();
  const Value x = uncentered(node->input(0), *axes);
  const auto is_centered_x = [&](const Value& value) { return uncentered(value, *axes) == x; };
  if (!x || !is_op(square, Opcode::kMul) || !std::ranges::all_of(square->inputs(), is_centered_x)) return nullptr;
  return normalize(x, *axes, variance->scalar);
}

/// softmax(scale * (q x k) + mask) x v. The scale may also stand on q and k.
Value attention(const Value& node, const Readers& readers) {
  if (!node->is<MatMul>() || !node->input(0)->is<Softmax>() || !readers.only_one(node->input(0))) return nullptr;
  const Value& scores = node->input(0)->input();
  const auto fuse = [&](const Value& scaled_product, const Values& mask) -> Value {
    double scale = 1;
    const Value product = strip_scale(scaled_product, scale);
    if (!product->is<MatMul>() || product->shape() != scores->shape()) return nullptr;
    if (!readers.only_one(product) || !readers.only_one(scaled_product) || !readers.only_one(scores)) return nullptr;
    const Values inputs = {strip_scale(product->input(0), scale), strip_scale(product->input(1), scale),
                           node->input(1)};
    return make(Attention{scale}, concatenated(inputs, mask), node->descriptor());
  };
  if (!is_op(scores, Opcode::kAdd)) return fuse(scores, {});
  const Value fused = fuse(scores->input(0), {scores->input(1)});
  return fused ? fused : fuse(scores->input(1), {scores->input(0)});
}

}  // namespace

Value recognize(const Value& node, const Readers& readers) {
  if (node->type() != DataType::kFloat32) return nullptr;
  if (Value found = gelu(node)) return found;
  if (Value found = swish(node, readers)) return found;
  if (Value found = normalization(node)) return found;
  return attention(node, readers);
}

}  // namespace weft
