// Reductions, argMin and argMax.
#include "differential/harness.h"

namespace weft::differential {
namespace {

const std::vector<std::string_view> kReductions = {"reduceL1",  "reduceL2",       "reduceLogSum", "reduceLogSumExp",
                                                   "reduceMax", "reduceMean",     "reduceMin",    "reduceProduct",
                                                   "reduceSum", "reduceSumSquare"};

Tolerance tolerance_of(std::string_view name) {
  return name == "reduceMax" || name == "reduceMin" || name == "reduceProduct" ? kExact : kSums;
}

/// Values whose result says something: a logarithm needs a positive sum, and a long product soon overflows or vanishes.
Fill fill_for(std::string_view name, DataType type) {
  if (name == "reduceLogSum") return uniform(0.1, 1);
  if (name != "reduceProduct") return typical(type);
  if (!is_float(type)) return among({1, 3, 5, 127});
  return [](int64_t index, uint64_t random) { return Number((random % 2 == 0 ? 1 : -1) * (index % 211 == 0 ? 2 : 1)); };
}

Value arg(std::string_view name, const Value& x, int axis, DataType type = kInt32, bool keep = false) {
  return op(name, {x}, {{"axis", axis}, {"outputDataType", type}, {"keepDimensions", keep}});
}

TEST(Reduce, EverySubsetOfAxesAndEveryType) {
  for (const std::string_view name : kReductions) {
    for (const DataType type : types_of(name)) {
      const Value x = input({3, 2, 7, 19}, type, fill_for(name, type));
      Values outputs = {op(name, {x}), op(name, {weight({}, type, fill_for(name, type))}), reduce(name, x, {3, 0})};
      for (int subset = 0; subset < 16; ++subset) {
        Shape axes;
        for (int axis = 0; axis < 4; ++axis) {
          if ((subset >> axis & 1) != 0) axes.emplace_back(axis);
        }
        outputs.push_back(reduce(name, x, axes, subset % 3 == 0));
      }
      check(outputs, tolerance_of(name));
    }
  }
}

TEST(Reduce, AwkwardSizes) {
  for (const std::string_view name : kReductions) {
    Values outputs;
    for (const int64_t size : kAwkwardSizes) {
      const Value x = input({3, size}, fill_for(name, kFloat32));
      const Value y = input({size, 5}, fill_for(name, kFloat32));
      outputs.insert(outputs.end(), {reduce(name, x, {0}), reduce(name, x, {1}), reduce(name, y, {0})});
    }
    check(outputs, tolerance_of(name));
  }
}

TEST(Reduce, LongRunsLoseNoTerm) {
  for (const DataType type : {kFloat32, kInt64}) {
    const Value line = input({100003}, type, planted(whole(1, 9), 100002, 10));
    const Value block = input({7, 521, 33}, type, whole(1, 9));
    Values outputs = {op("reduceSum", {line}), op("reduceMax", {line}), arg("argMax", line, 0), arg("argMin", line, 0)};
    for (const Shape& axes : std::vector<Shape>{{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}}) {
      outputs.push_back(reduce("reduceSum", block, axes));
    }
    check(outputs, kExact);
  }
}

TEST(Reduce, LongRunsStayAccurate) {
  const Value line = input({100003}, uniform(0, 2));
  check({op("reduceSum", {line}), op("reduceMean", {line}), op("reduceL2", {line}), op("reduceLogSumExp", {line})},
        kSums);
  check({reduce("reduceMean", input({20011, 3}, uniform(0, 2)), {0})}, kSums);
}

TEST(Reduce, ProductsRound) {
  const Value x = input({17, 33}, uniform(0.5, 1.5));
  check({reduce("reduceProduct", x, {0}), reduce("reduceProduct", x, {1})}, {33});  // up to 1 ULP for each factor
}

TEST(Reduce, ViewsAsOperands) {
  const Value x = input({7, 17, 33}, whole(-9, 9));
  for (const Value& view : {transpose(x, {2, 0, 1}), op("reverse", {x}), slice(x, {1, 2, 3}, {5, 14, 29}, {1, 2, 3}),
                            op("expand", {input({7, 1, 1}, whole(-9, 9))}, {{"newShape", Shape{7, 17, 33}}})}) {
    check({reduce("reduceSum", view, {2}), reduce("reduceMax", view, {0, 1}), arg("argMin", view, 1)}, kExact);
  }
}

TEST(Reduce, ASpecialValueCountsWhereverItStands) {
  for (const double special : {kNan, kInf, -kInf}) {
    const Value diagonal = input({35, 35}, [=](int64_t index, uint64_t random) {
      return index % 36 == 0 ? Number(special) : among({0.5, 1, 2})(index, random);
    });
    for (const int axis : {0, 1}) {
      Values outputs = {arg("argMin", diagonal, axis), arg("argMax", diagonal, axis)};
      for (const std::string_view name : kReductions) outputs.push_back(reduce(name, diagonal, {axis}));
      check(outputs, kSums);
    }
  }
}

TEST(Reduce, LogSumExpDoesNotOverflow) {
  check({reduce("reduceLogSumExp", input({3, 33}, uniform(1000, 1010)), {1}),
         reduce("reduceLogSumExp", input({3, 33}, uniform(-1010, -1000)), {1})},
        {2});
  check_values(op("reduceLogSumExp", {input({3}, cycle({-kInf}))}), {-kInf}, kExact);
}

TEST(Reduce, Float16IsSummedInFloat32) {
  const Value largest = weight({4}, kFloat16, cycle({65504}));
  check_values(op("reduceLogSum", {largest}), {12.476}, {1});
  check_values(op("reduceMean", {largest}), {65504}, kExact);
  check_values(op("reduceL2", {weight({4}, kFloat16, cycle({1000}))}), {2000}, kExact);
}

TEST(Reduce, ExtremesOfSpecialValues) {
  for (const DataType type : kDataTypes) {
    const Value x = weight({130, 3}, type, among(special_values(type)));
    check({reduce("reduceMin", x, {1}), reduce("reduceMax", x, {1}), arg("argMin", x, 1), arg("argMax", x, 1),
           arg("argMin", x, 0), arg("argMax", x, 0)},
          kExact);
  }
}

TEST(ArgMinMax, EveryAxisAndTypeWithTies) {
  for (const std::string_view name : {"argMin", "argMax"}) {
    for (const DataType type : types_of(name)) {
      const Value x = input({3, 17, 65}, type, whole(0, 20));
      Values outputs;
      for (const int axis : {0, 1, 2})
        outputs.insert(outputs.end(), {arg(name, x, axis), arg(name, x, axis, kInt64, true)});
      check(outputs, kExact);
    }
  }
}

TEST(ArgMinMax, TheFirstExtremeOrNanWins) {
  const Value x = weight({2, 4}, cycle({1, 5, 5, 1, kInf, kNan, -kInf, kNan}));
  check_values(arg("argMax", x, 1), {1, 1}, kExact);
  check_values(arg("argMin", x, 1), {0, 1}, kExact);
  check_values(arg("argMax", weight({2}, kInt64, cycle({int64_t{1} << 53, (int64_t{1} << 53) + 1})), 0), {1}, kExact);
}

Values cumulative_sums(const Value& x, int axis) {
  Values sums;
  for (const bool reversed : {false, true}) {
    for (const bool exclusive : {false, true}) {
      sums.push_back(op("cumulativeSum", {x}, {{"axis", axis}, {"exclusive", exclusive}, {"reversed", reversed}}));
    }
  }
  return sums;
}

TEST(CumulativeSum, KnownValues) {
  const Values sums = cumulative_sums(weight({3}, cycle({1, 2, kInf})), 0);
  check_values(sums[0], {1, 3, kInf}, kExact);
  check_values(sums[1], {0, 1, 3}, kExact);
  check_values(sums[2], {kInf, kInf, kInf}, kExact);
  check_values(sums[3], {kInf, kInf, 0}, kExact);
  check_values(cumulative_sums(weight({3}, kFloat16, cycle({65504, 65504, -65504})), 0)[0], {65504, kInf, 65504},
               kExact);
}

TEST(CumulativeSum, EachAxisAndType) {
  for (const DataType type : types_of("cumulativeSum")) {
    for (const int axis : {0, 1, 2}) check(cumulative_sums(input({7, 1, 33}, type), axis), kSums);
  }
  for (const int axis : {0, 1}) check(cumulative_sums(input({257, 521}, whole(-9, 9)), axis), kExact);
}

TEST(CumulativeSum, NamedSizes) {
  check(cumulative_sums(input({Dim::named("n"), 3}), 0), kSums, {{{"n", 17}}, {{"n", 1}}, {{"n", 0}}});
}

TEST(Cumulative, ProductsAndLogSums) {
  for (const int axis : {0, 1, 2}) {
    Values outputs;
    for (const DataType type : types_of("cumulativeProduct")) {
      const Fill fill = is_float(type) ? among({-1, 0.5, 2}) : typical(type);
      outputs.push_back(op("cumulativeProduct", {input({3, 7, 9}, type, fill)}, {{"axis", axis}}));
    }
    check(outputs, kExact);
    check({op("cumulativeLogSumExp", {input({3, 7, 9}, uniform(-200, 200))}, {{"axis", axis}})}, kSums);
  }
  const Value extremes = input({7}, cycle({-kInf, -kInf, -1000, -1000, kInf, kInf, kNan}));
  check_values(op("cumulativeLogSumExp", {extremes}, {{"axis", 0}}),
               {-kInf, -kInf, -1000, -999.306852819, kInf, kInf, kNan}, {1});
}

}  // namespace
}  // namespace weft::differential
