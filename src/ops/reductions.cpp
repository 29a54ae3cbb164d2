#include <limits>
#include <tuple>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Opcode;
using prim::Reduction;
using prim::Value;
using prim::Values;

constexpr TypeSet kSummableTypes =
    kFloatTypes | TypeSet{DataType::kInt32, DataType::kUint32, DataType::kInt64, DataType::kUint64};

Shape reduced_shape(const Check& check, const Axes& axes) {
  Shape shape = check.input().shape;
  if (!check.flag("keepDimensions")) return pick(shape, other_axes(axes, check.input().rank()));
  for (const int axis : axes) shape[axis] = 1;
  return shape;
}

Descriptors infer_reduction(Check& check) {
  const Descriptor& input = check.input();
  return {{input.type, reduced_shape(check, check.distinct_axes("axes", axis_range(0, input.rank())))}};
}

// Each reduction as a formula, in which the reduced axes stay.

template <Reduction kReduction>
Value plain(const Value& x, const Axes& axes) {
  return reduce(kReduction, x, axes);
}

Value sum(const Value& x, const Axes& axes) { return reduce(Reduction::kSum, x, axes); }

Value l1(const Value& x, const Axes& axes) { return sum(prim::map(Opcode::kAbs, {x}), axes); }

Value sum_square(const Value& x, const Axes& axes) { return sum(x * x, axes); }

Value l2(const Value& x, const Axes& axes) { return prim::map(Opcode::kSqrt, {sum_square(x, axes)}); }

Value log_sum(const Value& x, const Axes& axes) { return prim::map(Opcode::kLog, {sum(x, axes)}); }

Value log_sum_exp(const Value& x, const Axes& axes) {
  // Taking out the largest keeps exp in range. An infinite one is left in, since subtracting it would give NaN.
  const Value largest = reduce(Reduction::kMax, x, axes);
  const Value finite = map(Opcode::kLess, prim::map(Opcode::kAbs, {largest}), std::numeric_limits<double>::infinity());
  const Value shift = where(finite, largest, 0.0);
  return log_sum(prim::map(Opcode::kExp, {x - shift}), axes) + shift;
}

template <Value (*kFormula)(const Value&, const Axes&)>
Values lower_reduction(const Lowering& call) {
  const Axes axes = call.axes_or("axes", axis_range(0, call.input()->rank()));
  return call.narrow(reshape(kFormula(widen(call.input()), axes), call.result().shape));
}

Descriptors infer_position(Check& check) {
  const int axis = check.axis();
  const DataType type = check.data_type("outputDataType");
  if (type != DataType::kInt32 && type != DataType::kInt64)
    fail("outputDataType is {}, but must be int32 or int64", type);
  const Dim& size = check.input().shape[axis];
  check.require(size, Relation::kAtLeast, 1, "dimension {} of input", axis);
  if (type == DataType::kInt32) {
    check.require(size, Relation::kAtMost, std::numeric_limits<int32_t>::max(), "dimension {} of input", axis);
  }
  return {{type, reduced_shape(check, {axis})}};
}

template <Reduction kReduction>
Values lower_position(const Lowering& call) {
  return call.narrow(reshape(reduce(kReduction, call.input(), {call.axis()}), call.result().shape));
}

Descriptors infer_cumulative(Check& check) {
  std::ignore = check.axis();
  return like_input(check);
}

Values lower_cumulative_sum(const Lowering& call) {
  const int axis = call.axis();
  const auto in_order = [&](const Value& x) { return call.flag("reversed") ? reversed(x, axis) : x; };
  Value sums = scan(in_order(call.input()), axis);
  if (call.flag("exclusive")) {
    const Shape none(sums->rank(), 0);
    Shape before = none;
    before[axis] = 1;
    sums = slice_axis(pad(sums, before, none, 0), axis, 0, sums->shape()[axis]);
  }
  return {in_order(sums)};
}

/// Combines each element with the result for the one before it, or with `start`.
Values accumulate(const Lowering& call, Number start, Value (*combine)(const Value&, const Value&)) {
  const Axes others = other_axes({call.axis()}, call.input()->rank());
  const Axes order = concatenated({call.axis()}, others);
  const Value x = widen(call.input());
  const Value totals =
      recur(expand(prim::literal(x->type(), start), pick(x->shape(), others)), transpose(x, order), {},
            [&](const Value& total, const Value& item, const Values&) { return combine(total, item); });
  return call.narrow(transpose(totals, inverse(order)));
}

Values lower_cumulative_product(const Lowering& call) {
  return accumulate(call, 1, [](const Value& a, const Value& b) { return a * b; });
}

Values lower_cumulative_log_sum_exp(const Lowering& call) {
  return accumulate(call, -std::numeric_limits<double>::infinity(), [](const Value& a, const Value& b) {
    const Value gap = where(map(Opcode::kEqual, a, b), 0.0, minimum(a, b) - maximum(a, b));  // also for infinities
    return maximum(a, b) + prim::map(Opcode::kSoftplus, {gap});
  });
}

}  // namespace

void add_reductions(Table& table) {
  const OptionSpec keep_dimensions = option("keepDimensions", OptionKind::kBool, false);
  const std::initializer_list<OptionSpec> options = {option("axes", OptionKind::kIntegers), keep_dimensions};
  const auto reduction = [&](std::string_view name, TypeSet types, decltype(Operator::lower) lower) {
    table.add(name, {{"input", types}}, options, infer_reduction, lower);
  };
  reduction("reduceL1", kSummableTypes, lower_reduction<l1>);
  reduction("reduceL2", kFloatTypes, lower_reduction<l2>);
  reduction("reduceLogSum", kFloatTypes, lower_reduction<log_sum>);
  reduction("reduceLogSumExp", kFloatTypes, lower_reduction<log_sum_exp>);
  reduction("reduceMax", kAnyType, lower_reduction<plain<Reduction::kMax>>);
  reduction("reduceMean", kFloatTypes, lower_reduction<plain<Reduction::kMean>>);
  reduction("reduceMin", kAnyType, lower_reduction<plain<Reduction::kMin>>);
  reduction("reduceProduct", kSummableTypes, lower_reduction<plain<Reduction::kProduct>>);
  reduction("reduceSum", kSummableTypes, lower_reduction<sum>);
  reduction("reduceSumSquare", kSummableTypes, lower_reduction<sum_square>);

  const auto position = [&](std::string_view name, decltype(Operator::lower) lower) {
    table.add(name, {{"input", kAnyType, {.min = 1}}},
              {positional("axis", OptionKind::kUnsigned), keep_dimensions,
               option("outputDataType", OptionKind::kDataType, DataType::kInt32)},
              infer_position, lower);
  };
  position("argMin", lower_position<Reduction::kArgMin>);
  position("argMax", lower_position<Reduction::kArgMax>);

  table.add("cumulativeSum", {{"input", kSummableTypes, {.min = 1}}},
            {positional("axis", OptionKind::kUnsigned), option("exclusive", OptionKind::kBool, false),
             option("reversed", OptionKind::kBool, false)},
            infer_cumulative, lower_cumulative_sum);
  const auto cumulative = [&](std::string_view name, TypeSet types, decltype(Operator::lower) lower) {
    table
        .add(name, {{"input", types, {.min = 1}}}, {positional("axis", OptionKind::kUnsigned)}, infer_cumulative, lower)
        .extension = true;
  };
  cumulative("cumulativeProduct", kSummableTypes, lower_cumulative_product);
  cumulative("cumulativeLogSumExp", kFloatTypes, lower_cumulative_log_sum_exp);
}

}  // namespace weft
