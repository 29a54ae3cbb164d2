// topK and nonMaxSuppression.
#include "differential/harness.h"

namespace weft::differential {
namespace {

Values top_k(const Value& x, OptionValue k, int axis, bool largest) {
  const Value values = op("topK", {x}, {{"k", std::move(k)}, {"axis", axis}, {"largest", largest}});
  return {values, {values.node, 1}};
}

TEST(TopK, TiesKeepTheirOrderAndNanIsTheLargest) {
  const Value x = input({7}, cycle({-0.0, kInf, 2, kNan, 0.0, 2, -kInf}));
  check_values(top_k(x, 7, 0, true)[1], {3, 1, 2, 5, 0, 4, 6}, kExact);
  check_values(top_k(x, 7, 0, false)[1], {6, 0, 4, 2, 5, 1, 3}, kExact);
  check_values(top_k(x, 3, 0, true)[0], {kNan, kInf, 2}, kExact);
}

TEST(TopK, EachAxisAndType) {
  for (const DataType type : kDataTypes) {
    const Value x = input({3, 130, 2}, type, among(special_values(type)));
    Values outputs;
    for (const int axis : {0, 1, 2}) outputs = concatenated(outputs, top_k(x, 2, axis, axis != 0));
    check(concatenated(outputs, top_k(x, 130, 1, false)), kIdentical);
  }
}

TEST(TopK, LongRowsInAnyOrder) {
  const Fill rising = [](int64_t index, uint64_t) { return Number(index / 3); };
  for (const Fill& fill : {uniform(-1, 1), whole(0, 3), rising}) {
    const Value x = input({3, 2011}, fill);
    check(concatenated(top_k(x, 1, 1, true), concatenated(top_k(x, 50, 1, true), top_k(x, 700, 1, false))), kIdentical);
  }
}

TEST(TopK, NamedSizes) {
  const Dim n = Dim::named("n");
  check(top_k(input({2, n}), Shape{min(n, 5)}, 1, true), kIdentical, {{{"n", 97}}, {{"n", 3}}, {{"n", 0}}});
}

TEST(NonMaxSuppression, KnownValues) {
  // The second box has flipped corners and covers half of the first. The third is apart, and the last has no area.
  const Value boxes = input({1, 4, 4}, cycle({0, 0, 2, 2, 2, 1, 0, 0, 5, 5, 6, 6, 1, 1, 1, 1}));
  const Value scores = input({1, 2, 4}, cycle({4, 3, 2, 1, 1, 3, kNan, 3}));
  const auto kept = [&](double overlap, std::optional<Value> least) {
    return op("nonMaxSuppression", {boxes, scores, constant(overlap), std::move(least)}, {{"count", 3}});
  };
  check_values(kept(0.5, {}), {0, 1, 2, 1, 3, 0}, kExact);
  check_values(kept(0.25, {}), {0, 2, 3, 1, 3, -1}, kExact);
  check_values(kept(0.25, constant(2)), {0, -1, -1, 1, 3, -1}, kExact);
}

TEST(NonMaxSuppression, ManyBoxes) {
  const Dim n = Dim::named("n");
  for (const DataType type : {kFloat32, kFloat16}) {
    const Value boxes = input({2, n, 4}, type, whole(0, 30));
    const Value scores = input({2, 3, n}, type, whole(-20, 20));
    check({op("nonMaxSuppression", {boxes, scores, constant(0.3, type)}, {{"count", Shape{n}}}),
           op("nonMaxSuppression", {boxes, scores, constant(0, type), constant(5, type)},
              {{"count", Shape{min(n, 17)}}})},
          kExact, {{{"n", 257}}, {{"n", 1}}, {{"n", 0}}});
  }
}

}  // namespace
}  // namespace weft::differential
