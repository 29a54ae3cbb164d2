// Operators that only choose and arrange elements.
#include <algorithm>

#include "differential/harness.h"

namespace weft::differential {
namespace {

/// Moving an element depends only on its size.
const std::vector<DataType> kOneTypePerSize = {kUint8, kFloat16, kFloat32, kInt64};

Values every_transpose(const Shape& shape, DataType type) {
  const Value x = input(shape, type);
  Values outputs;
  Axes permutation = axis_range(0, static_cast<int>(shape.size()));
  do {
    outputs.push_back(transpose(x, Shape(permutation.begin(), permutation.end())));
  } while (std::ranges::next_permutation(permutation).found);
  return outputs;
}

Value gather(const Value& x, const Value& indices, int axis, const char* out_of_range = "clamp") {
  return op("gather", {x, indices}, {{"axis", axis}, {"outOfRange", out_of_range}});
}

TEST(Transpose, EveryPermutation) {
  for (const DataType type : kOneTypePerSize) {
    for (const Shape& shape : std::vector<Shape>{{}, {7}, {17, 3, 33}, {3, 17, 2, 19}, {1, 7, 1, 9}}) {
      check(every_transpose(shape, type), kIdentical);
    }
  }
}

TEST(Transpose, AwkwardSizes) {
  for (const DataType type : kOneTypePerSize) {
    Values outputs;
    for (const int64_t size : kAwkwardSizes) {
      outputs.insert(outputs.end(),
                     {op("transpose", {input({size, 35}, type)}), op("transpose", {input({16, size}, type)})});
    }
    check(outputs, kIdentical);
  }
}

TEST(Transpose, LargeAndOfHighRank) {
  for (const DataType type : kOneTypePerSize) {
    check({op("transpose", {input({257, 521}, type)}),
           transpose(input({2, 3, 2, 3, 2, 3, 2, 3}, type), {7, 0, 5, 2, 4, 6, 1, 3})},
          kIdentical);
  }
}

TEST(Movement, SpecialValuesOfEveryTypeSurvive) {
  for (const DataType type : kDataTypes) {
    const Value x = weight({17, 19}, type, cycle(special_values(type)));
    check({op("transpose", {x}), op("reverse", {x}), pad(x, {1, 2}, {3, 0}), op("concat", {x, x}, {{"axis", 1}}),
           op("triangular", {x}), gather(x, input({5}, kInt32, whole(0, 18)), 1)},
          kIdentical);
  }
}

TEST(Movement, Slice) {
  for (const DataType type : kOneTypePerSize) {
    const Value x = input({7, 17, 65}, type);
    check({slice(x, {0, 0, 0}, {7, 17, 65}), slice(x, {2, 0, 0}, {3, 17, 65}), slice(x, {1, 2, 3}, {5, 7, 33}),
           slice(x, {6, 16, 64}, {1, 1, 1}), slice(x, {0, 0, 31}, {7, 17, 1}),
           slice(x, {0, 1, 2}, {7, 16, 63}, {3, 5, 2}),
           slice(slice(x, {1, 1, 1}, {6, 16, 64}, {1, 2, 3}), {1, 1, 1}, {4, 7, 20}, {2, 1, 2})},
          kIdentical);
  }
}

TEST(Movement, ReverseExpandAndTile) {
  for (const DataType type : kOneTypePerSize) {
    const Value x = input({3, 1, 33}, type);
    Values outputs = {op("reverse", {x}), op("expand", {input({}, type)}, {{"newShape", Shape{7, 65}}}),
                      op("expand", {input({17, 1}, type)}, {{"newShape", Shape{2, 17, 31}}}),
                      op("expand", {x}, {{"newShape", Shape{2, 3, 7, 33}}})};
    for (const Shape& axes : std::vector<Shape>{{}, {0}, {1}, {2}, {2, 0}})
      outputs.push_back(op("reverse", {x}, {{"axes", axes}}));
    for (const Shape& times : std::vector<Shape>{{1, 1, 1}, {2, 1, 1}, {1, 1, 3}, {2, 3, 2}}) {
      outputs.push_back(op("tile", {x}, {{"repetitions", times}}));
    }
    outputs.push_back(op("tile", {input({2, 1, 2, 3, 2, 1, 2, 3}, type)}, {{"repetitions", Shape(8, 2)}}));
    check(outputs, kIdentical);
  }
}

TEST(Movement, ReshapesOfViews) {
  const Value x = input({6, 10, 14});
  for (const Value& view :
       {transpose(x, {1, 0, 2}), transpose(x, {2, 0, 1}), op("reverse", {x}, {{"axes", Shape{1}}}),
        slice(input({6, 10, 28}), {0, 0, 0}, {6, 10, 28}, {1, 1, 2}), slice(input({6, 11, 14}), {0, 1, 0}, {6, 10, 14}),
        op("expand", {input({6, 1, 14})}, {{"newShape", Shape{6, 10, 14}}})}) {
    check({reshape(view, {840}), op("transpose", {reshape(view, {60, 14})}), op("neg", {reshape(view, {2, 3, 1, 140})}),
           op("reverse", {reshape(view, {7, 120})})},
          kIdentical);
  }
}

TEST(Movement, ConcatAndSplit) {
  for (const DataType type : kOneTypePerSize) {
    for (const int axis : {0, 1, 2}) {
      const auto sized = [&](int64_t size) {
        Shape shape = {3, 7, 17};
        shape[axis] = size;
        return shape;
      };
      const Value x = input(sized(33), type);
      const Value even = op("split", {x}, {{"splits", 3}, {"axis", axis}});
      const Value uneven = op("split", {x}, {{"splits", Shape{1, 30, 2}}, {"axis", axis}});
      const auto concat = [&](const Values& parts) {
        return op("concat", {parts.begin(), parts.end()}, {{"axis", axis}});
      };
      check({even, {even.node, 2}, uneven, {uneven.node, 1}, {uneven.node, 2}}, kIdentical);
      check({concat({x}), concat({x, weight(sized(1), type), x}), concat({{even.node, 1}, concat({uneven, x}), even})},
            kIdentical);
    }
  }
}

TEST(Movement, ConcatOfComputedParts) {
  for (const int axis : {0, 1}) {
    const Value part = op("relu", {input({17, 33})});
    check_pattern(op("concat", {part, matmul(part, weight({33, 33})), part}, {{"axis", axis}}), kSums);
  }
}

TEST(Movement, ProductsWriteIntoAConcat) {
  const auto concat = [](const Values& parts, int axis = 2) {
    return op("concat", {parts.begin(), parts.end()}, {{"axis", axis}});
  };
  for (const auto& [batch, rows] : {std::pair{1, 1}, {3, 1}, {2, 37}}) {
    const Value x = op("neg", {input({batch, rows, 7})});
    const auto product = [&](int64_t columns) { return matmul(x, weight({7, columns})) + weight({columns}); };
    const Value twice = product(5);
    const Value output = product(3);
    check({concat({product(1), x, op("sigmoid", {product(3)}), product(0), op("relu", {product(130)})}),
           concat({product(17), concat({x, product(2)}), matmul(x, weight({batch, 7, 3}))}),
           concat({product(7) + x, product(7) * x, product(9) * input({batch, rows, 1})}),
           op("neg", {concat({twice, product(4), twice, output})}), output, concat({product(7), x}, 1),
           concat({product(3)})},
          kSums);
  }
  check({concat({matmul(input({3, 1031}), weight({1031, 17})), input({3, 2})}, 1)}, kSums);
}

TEST(Movement, Pad) {
  for (const DataType type : kDataTypes) {
    const Value x = input({3, 7, 17}, type);
    Values outputs = {pad(x, {1, 0, 0}, {0, 9, 33}, {{"value", -7.5}}),
                      pad(x, {0, 0, 1}, {0, 0, 0}, {{"value", kInf}}),
                      pad(x, {0, 1, 0}, {0, 0, 0}, {{"value", (int64_t{1} << 53) + 1}}),
                      pad(x, {5, 0, 20}, {0, 9, 1}, {{"mode", "edge"}}),
                      pad(input({}, type), {}, {}),
                      pad(pad(x, {1, 1, 1}, {0, 0, 0}, {{"value", 1}}), {0, 1, 2}, {1, 1, 1}, {{"value", 2}})};
    for (const char* mode : {"constant", "edge", "reflection"}) {
      outputs.push_back(pad(x, {0, 0, 0}, {0, 0, 0}, {{"mode", mode}}));
      outputs.push_back(pad(x, {2, 0, 16}, {1, 6, 3}, {{"mode", mode}}));
    }
    check(outputs, kIdentical);
  }
  const Value row = weight({3}, cycle({1, 2, 3}));
  check_values(pad(row, {2}, {1}, {{"mode", "reflection"}}), {3, 2, 1, 2, 3, 2}, kIdentical);
  check_values(pad(row, {2}, {1}, {{"mode", "edge"}}), {1, 1, 1, 2, 3, 3}, kIdentical);
}

TEST(Movement, Triangular) {
  for (const DataType type : kOneTypePerSize) {
    const Value x = input({2, 7, 17}, type);
    Values outputs;
    for (const int diagonal : {INT32_MIN, -7, -2, 0, 1, 16, INT32_MAX}) {
      for (const bool upper : {false, true})
        outputs.push_back(op("triangular", {x}, {{"upper", upper}, {"diagonal", diagonal}}));
    }
    check(outputs, kIdentical);
  }
}

TEST(Movement, LargeEnoughForThreads) {
  const Value x = input({3, 130, 257});
  check({op("concat", {x, x}, {{"axis", 2}}), pad(x, {0, 1, 2}, {1, 0, 3}), op("reverse", {x}),
         gather(x, input({521}, kInt32, whole(-130, 129)), 1)},
        kIdentical);
}

TEST(Gather, EachAxisAndIndexShape) {
  for (const DataType type : kOneTypePerSize) {
    for (const DataType index_type : {kInt32, kUint32, kInt64}) {
      const Value x = weight({7, 3, 33}, type);
      Values outputs;
      for (const int axis : {0, 1, 2}) {
        outputs.push_back(gather(x, input({}, index_type, whole(-3, 2)), axis, "error"));
        outputs.push_back(gather(x, input({2, 17}, index_type, whole(-40, 40)), axis));
        outputs.push_back(
            gather(op("transpose", {x}), input({19}, index_type, cycle(special_values(index_type))), axis));
      }
      check(outputs, kIdentical);
    }
  }
}

TEST(Gather, ConstantIndices) {
  const Value x = input({3}, cycle({10, 20, 30}));
  check_values(gather(x, weight({6}, kInt64, cycle({-1, -3, -4, 3, INT64_MIN, INT64_MAX})), 0),
               {30, 10, 10, 30, 10, 30}, kExact);
  for (const int index : {-9, -1, 0, 2, 9}) check({gather(input({7, 3}), constant(index, kInt32), 1)}, kIdentical);
}

TEST(Gather, AnIndexOutOfRangeCanFailTheRun) {
  const Value table = input({5, 257});
  check_fails(gather(table, weight({521}, kInt64, planted(whole(-5, 4), 500, 77)), 0, "error"), {"gather", "77"});
  check_fails(gather(table, weight({}, kInt32, cycle({-6})), 0, "error"), {"gather", "-6"});
  check_fails(gather(table, weight({1}, kUint32, cycle({UINT32_MAX})), 0, "error"), {"gather", "4294967295"});
}

}  // namespace
}  // namespace weft::differential
