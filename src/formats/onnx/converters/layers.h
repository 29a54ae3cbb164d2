// The layers that several families of converters are made of.
#pragma once

#include <functional>
#include <optional>

#include "formats/onnx/node.h"

namespace weft::onnx {

/// With tanh if it `approximates`.
Value gelu_of(Node& n, const Value& x, bool approximates);
/// x * sigmoid(alpha * x).
Value swish_of(Node& n, const Value& x, double alpha);

// These two keep the reduced axes.
Value mean_over(Node& n, const Value& x, const Axes& axes);
/// sqrt(mean(x²) + epsilon).
Value root_mean_square(Node& n, const Value& x, const Axes& axes, double epsilon);

/// Applies `multiply` as NumPy does: a vector is a row on the left and a column on the right, and that axis is dropped.
Value as_matrices(Node& n, const Value& a, const Value& b,
                  const std::function<Value(const Value&, const Value&)>& multiply);
/// MatMul, of floats or integers.
Value multiply_matrices(Node& n, const Value& a, const Value& b);
Value gemm(Node& n);
Value einsum(Node& n);
Values linear_attention(Node& n);

/// Calls `body` with the states and one item of each sequence, taken along its axis. It returns the next states, then
/// items to stack. The results are the last states, then the stacks.
Values scan_along(Node& n, const Values& states, const Values& sequences, const Axes& axes,
                  const std::function<Values(Values)>& body);

/// Conv, with the window that the node's attributes describe.
Value convolve(Node& n, const Value& x, const Value& filter, const std::optional<Value>& bias);

}  // namespace weft::onnx
