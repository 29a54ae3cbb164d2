// The primitive graph: the few operations that a back end has to implement.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/shape.h"
#include "core/tensor.h"
#include "primitives/expression.h"

namespace weft::prim {

class Node;
/// Nodes are immutable and have one result, so a pointer to a node is a value, and unused nodes free themselves.
using Value = std::shared_ptr<const Node>;
using Values = std::vector<Value>;

// Sources.

struct Input {
  size_t index;
};
struct Constant {
  Tensor tensor;
};
/// The values of dimensions, as int64.
struct Measure {
  Shape dims;
};
/// 0, 1, 2, ... as int64.
struct Iota {};
/// A RandomDraw as float32, which is a new one in each run.
struct Random {
  std::optional<double> seed;
  std::shared_ptr<std::atomic<uint64_t>> runs;  ///< So far, by all plans.
};

// Views, which only change how memory is addressed. The node's shape says the rest.

struct Reshape {};
/// Repeats axes of size 1. The rank stays.
struct Expand {};
struct Transpose {
  Axes permutation;
};
struct Slice {
  Shape starts;
  Extents steps;  ///< May be negative.
};

// Assembly.

struct Concat {
  int axis;
};
struct Pad {
  Shape before;
  Number value;
};

/// Each byte becomes two 8-bit integers, from its low four bits and then its high ones. The last axis doubles.
struct Unpack {};

// Computation. Inputs that broadcast have the result's rank.

struct Map {
  Expression expression;
};

/// kArgMin and kArgMax give the int64 position of the first extreme, where NaN counts as the most extreme.
enum class Reduction : uint8_t { kSum, kMean, kProduct, kMin, kMax, kArgMin, kArgMax };
/// Reduced axes stay, with size 1.
struct Reduce {
  Reduction reduction;
  Axes axes;  ///< Ascending.
};

/// Negative indices count from the end. One that is still outside is clamped, or fails the run.
struct Gather {
  int axis;
  std::string error_place;  ///< Empty to clamp; otherwise how the error names this node.
};

/// Inputs: data [n, ...], int64 indices [count] within [0, n), and updates [count, ...]. They are applied in order.
struct Scatter {
  std::optional<Opcode> combine;  ///< Of the old value and the update. Without one, the update replaces it.
};

/// Running sums that include the element itself.
struct Scan {
  int axis;
};

/// From [rows, n], the int64 positions [rows, k] of the best elements, best first. Of equal ones the earlier is the
/// better, and NaN is larger than every number.
struct TopPositions {
  bool largest;
};

/// Inputs: boxes [batch, n, 4] as opposite corners, scores [batch, classes, n] and a threshold, all float32. Boxes are
/// taken by falling score, and kept unless their score is NaN or their intersection over union with a kept one exceeds
/// the threshold. The result has the int64 positions [batch, classes, count] of those kept, and then -1.
struct SuppressOverlaps {};

/// Inputs: x, int64 positions [n, taps] within the axis, and weights [n, taps]. Element i of the result's axis is the
/// sum over t of weights[i, t] * x[positions[i, t]].
struct Interpolate {
  int axis;
  bool takes_largest = false;  ///< Of the terms, in place of their sum.
};

/// The discrete Fourier transform of float32 [..., n, 2], whose last axis holds real and imaginary parts.
struct Fourier {
  bool inverse;  ///< It divides by n.
};

/// [..., m, k] x [..., k, n].
struct MatMul {};

/// Inputs: uint8 [..., m, k], constant int8 [k, n] with k a multiple of 4, int32 [1, n] to add, and optionally int32
/// [..., m, 1] and [1, n] whose product is added too. The exact sums are then converted to float32.
struct IntegerMatMul {};

/// How a window slides over height and width. The node's shape says how far; what lies outside the input is padding.
struct Window {
  std::array<int64_t, 2> size{1, 1};
  std::array<int64_t, 2> strides{1, 1};
  std::array<int64_t, 2> dilations{1, 1};
  std::array<Dim, 2> padding{};  ///< Top and left.
};
/// Input [batch, height, width, channels], filter [height, width, channels / groups, output channels].
struct Conv {
  Window window;
  int64_t groups;
};
/// Channels last. Padding takes no part, and a window that holds nothing else gives 0.
struct Pool {
  Reduction reduction;  ///< kSum, kMean or kMax.
  Window window;
};

// Fused computation, along the last axis.

struct Softmax {};
/// (x - mean) / sqrt(variance + epsilon).
struct Normalize {
  double epsilon;
};
/// softmax(scale * (q x k) + mask) x v, from q [..., m, d], k [..., d, n], v [..., n, e] and optionally the mask.
struct Attention {
  double scale;
};

/// Inputs: the first state, a sequence [steps, ...], and values that stay the same. The result is the state after each
/// step, [steps, ...].
struct Recurrence {
  Value
      body;  ///< The next state. Its Inputs are the state, the step's item of the sequence, and then the other inputs.
};

/// A back end's own operation, such as a product with packed weights, which its passes put in place of a primitive.
struct NativeOperation {
  virtual ~NativeOperation() = default;

  // For profiles.
  std::string_view kind = "native";
  Dim multiply_adds;
};
using Native = std::shared_ptr<const NativeOperation>;

using Primitive =
    std::variant<Input, Constant, Measure, Iota, Random, Reshape, Expand, Transpose, Slice, Concat, Pad, Unpack, Map,
                 Reduce, Gather, Scatter, Scan, TopPositions, SuppressOverlaps, Interpolate, Fourier, MatMul,
                 IntegerMatMul, Conv, Pool, Softmax, Normalize, Attention, Recurrence, Native>;

/// Element-wise work on a node's result before it leaves the cache.
///
/// Operand 0 is that result, and the others are the node's last inputs. Seen as a matrix whose columns are the last
/// axis, each of those has all of the result's rows or one, and all of its columns or one. The type doesn't change.
struct Epilogue {
  Expression expression;  ///< Empty if there is none.
  int input_count = 0;
};

/// The calls in the model that a node stands for, as Call::place names them.
using Origin = std::shared_ptr<const std::vector<std::string>>;

class Node {
 public:
  Node(Primitive primitive, Values inputs, Descriptor result, Epilogue epilogue);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  [[nodiscard]] const Primitive& primitive() const { return primitive_; }
  /// The primitive if it is a `P`, or null.
  template <typename P>
  [[nodiscard]] const P* as() const {
    return std::get_if<P>(&primitive_);
  }
  template <typename... P>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<P>(primitive_) || ...);
  }
  [[nodiscard]] bool is_view() const { return is<Reshape, Expand, Transpose, Slice>(); }

  [[nodiscard]] const Values& inputs() const { return inputs_; }
  [[nodiscard]] const Value& input(size_t index = 0) const { return inputs_[index]; }
  [[nodiscard]] const Epilogue& epilogue() const { return epilogue_; }

  [[nodiscard]] const Descriptor& descriptor() const { return result_; }
  [[nodiscard]] DataType type() const { return result_.type; }
  [[nodiscard]] const Shape& shape() const { return result_.shape; }
  [[nodiscard]] int rank() const { return result_.rank(); }

  /// Whether the value can be computed before any input or size is known.
  [[nodiscard]] bool is_fixed() const { return fixed_; }

  /// Only for people to read. Lowering and rewriting set it once a node is made, so that no rule has to.
  mutable Origin origin;

 private:
  Primitive primitive_;
  mutable Values inputs_;  // only the destructor changes them
  Descriptor result_;
  Epilogue epilogue_;
  bool fixed_;
};

/// A node exactly as given. The functions in build.h work out the result and simplify.
Value make(Primitive primitive, Values inputs, Descriptor result, Epilogue epilogue = {});

/// The same operation on other inputs of the same descriptors.
Value with_inputs(const Value& node, Values inputs);

/// Every node that `outputs` depend on, each after its inputs.
Values in_order(const Values& outputs);

}  // namespace weft::prim
