// Gathers and scatters of elements and slices.
#include "differential/harness.h"

namespace weft::differential {
namespace {

constexpr std::array kIndexTypes = {kInt32, kUint32, kInt64};

Value indices(const Shape& shape, std::vector<Number> values) {
  return weight(shape, kInt64, cycle(std::move(values)));
}

TEST(Elements, KnownValues) {
  const Value x = input({2, 3}, cycle({1, 2, 3, 4, 5, 6}));
  const Value at = indices({2, 2}, {-1, INT64_MIN, 7, 2});
  check_values(op("gatherElements", {x, at}, {{"axis", 1}}), {3, 1, 6, 6}, kExact);
  const Value updates = input({2, 2}, cycle({10, 20, 30, 40}));
  check_values(op("scatterElements", {x, at, updates}, {{"axis", 1}}), {20, 2, 10, 4, 5, 40}, kExact);
  check_values(op("scatterElements", {x, at, updates}, {{"axis", 1}, {"reduction", "add"}}), {21, 2, 13, 4, 5, 76},
               kExact);
}

TEST(Elements, EachAxisAndType) {
  for (const DataType type : kDataTypes) {
    const Value x = weight({7, 3, 17}, type, among(special_values(type)));
    Values outputs;
    for (const int axis : {0, 1, 2}) {
      Shape shape = {7, 3, 17};
      shape[axis] = 5;
      for (const Fill& fill : {whole(-20, 20), among(special_values(kIndexTypes[axis]))}) {
        const Value at = weight(shape, kIndexTypes[axis], fill);
        outputs.push_back(op("gatherElements", {x, at}, {{"axis", axis}}));
        outputs.push_back(op("scatterElements", {x, at, input(shape, type)}, {{"axis", axis}}));
      }
    }
    check(outputs, kIdentical);
  }
}

TEST(Slices, KnownValues) {
  const Value x = input({3, 2}, cycle({1, 2, 3, 4, 5, 6}));
  check_values(op("gatherND", {x, indices({2, 2}, {-1, 0, 0, 9})}), {5, 2}, kExact);
  check_values(op("scatterND", {x, indices({2, 1}, {1, -2}), input({2, 2}, cycle({7, 8, 9, 10}))}), {1, 2, 9, 10, 5, 6},
               kExact);
}

TEST(Slices, EachCoordinateCount) {
  for (const DataType type : {kUint8, kFloat16, kFloat32, kInt64}) {
    const Shape shape = {7, 3, 17};
    const Value x = transpose(weight({17, 3, 7}, type), {2, 1, 0});
    Values outputs;
    for (const int count : {1, 2, 3}) {
      for (const Shape& leading : std::vector<Shape>{{}, {2, 9}}) {
        const Value at = weight(concatenated(leading, {count}), kIndexTypes[count - 1], whole(-20, 20));
        const Value updates = input(concatenated(leading, {shape.begin() + count, shape.end()}), type);
        outputs.insert(outputs.end(), {op("gatherND", {x, at}), op("scatterND", {x, at, updates})});
      }
    }
    check(outputs, kIdentical);
  }
}

TEST(Scatter, ReductionsOfRepeatedIndices) {
  for (const DataType type : kDataTypes) {
    const Fill fill = is_float(type) ? among({-2, -1, 0.5, 1, kNan}) : typical(type);
    Values outputs;
    for (const char* reduction : {"add", "mul", "min", "max"}) {
      outputs.push_back(op("scatterND",
                           {input({7, 33}, type, fill), input({9, 1}, kInt32, whole(0, 6)), input({9, 33}, type, fill)},
                           {{"reduction", reduction}}));
    }
    check(outputs, kExact);
  }
}

TEST(Scatter, LeavesItsInputForOtherReaders) {
  const Value x = op("neg", {input({257, 521})});
  const Value changed = op("scatterND", {x, input({300, 1}, kInt32, whole(0, 256)), input({300, 521})});
  check({changed + x, changed}, kExact);
}

TEST(Scatter, AnIndexOutOfRangeCanFailTheRun) {
  const Options strict = {{"outOfRange", "error"}};
  const Value x = input({5, 3});
  const Value at = indices({1, 2}, {4, 3});
  check_fails(op("gatherND", {x, at}, strict), {"gatherND", "index 3"});
  check_fails(op("scatterND", {x, at, input({1})}, strict), {"scatterND", "index 3"});
  check_fails(op("gatherElements", {x, indices({1, 3}, {0, -6, 0})}, strict), {"gatherElements", "index -6"});
  check_fails(op("scatterElements", {x, indices({1, 3}, {5}), input({1, 3})}, strict), {"scatterElements", "index 5"});
  check({op("gatherND", {x, indices({1, 2}, {-5, 2})}, strict)}, kIdentical);
}

TEST(Scatter, NamedSizes) {
  const Dim n = Dim::named("n");
  const Dim m = Dim::named("m");
  const Value x = input({n, 3});
  const Value elements = input({m, 3}, kInt32, whole(-9, 9));
  const Value slices = input({m, 2}, kInt32, whole(-9, 9));
  check({op("gatherElements", {x, elements}), op("scatterElements", {x, elements, input({m, 3})}),
         op("gatherND", {x, slices}), op("scatterND", {x, slices, input({m})})},
        kIdentical, {{{"n", 5}, {"m", 17}}, {{"n", 1}, {"m", 1}}, {{"n", 7}, {"m", 0}}, {{"n", 0}, {"m", 0}}});
}

}  // namespace
}  // namespace weft::differential
