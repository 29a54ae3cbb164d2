// softmax and the normalizations.
#include "differential/harness.h"

namespace weft::differential {
namespace {

/// For inputs within 8 of each other: rounding x - max costs up to 4 ULP of its exponential, exp 4 more, and the sum
/// and the division the rest.
constexpr Tolerance kSoftmax{.ulps = 16};

TEST(Softmax, EachAxisAndType) {
  for (const DataType type : types_of("softmax")) {
    const Value x = input({3, 7, 2, 33}, type, uniform(-4, 4));
    check({softmax(x, 0), softmax(x, 1), softmax(x, 2), softmax(x, 3)}, kSoftmax);
  }
}

TEST(Softmax, AwkwardSizes) {
  for (const int64_t size : kAwkwardSizes) {
    const Value x = input({3, size}, uniform(-4, 4));
    check({softmax(x, 0), softmax(x, 1)}, kSoftmax);
  }
}

TEST(Softmax, TailsKeepTheirRelativeAccuracy) { check({softmax(input({5, 19}, whole(-105, 0)), 1)}, kSoftmax); }

TEST(Softmax, LargeEnoughForThreads) {
  check({softmax(input({257, 257}, uniform(-4, 4)), 1)}, kSoftmax);
  check({softmax(input({30011}, uniform(-4, 4)), 0)}, {.ulps = 84});  // 1e-5 of each result, as for any long sum
}

TEST(Softmax, OffsetsMasksAndSpecialValues) {
  for (const Fill& fill : {uniform(1020, 1028), uniform(-1028, -1020), among({-kFloatMax, 0.5, 1}), cycle({-kFloatMax}),
                           among({-kInf, 0.5, 1}), cycle({-kInf}), planted(typical(kFloat32), 32, kNan),
                           planted(typical(kFloat32), 40, kInf), among({-95, 0})}) {
    const Value x = weight({7, 33}, fill);
    check({softmax(x, 0), softmax(x, 1)}, kSoftmax);
  }
}

TEST(LayerNormalization, AwkwardSizes) {
  for (const int64_t size : concatenated(kAwkwardSizes, {4099})) {
    check({op("layerNormalization", {input({3, size}), weight({size}), weight({size})})}, kSums);
  }
  check({op("layerNormalization", {input({257, 385}), weight({385}), weight({385})})}, kSums);
}

TEST(LayerNormalization, AxesInAnyOrder) {
  const Shape shape = {3, 5, 7, 17};
  for (const DataType type : types_of("layerNormalization")) {
    const Value x = input(shape, type);
    for (const Axes& axes : std::vector<Axes>{{}, {0}, {1}, {3}, {2, 3}, {3, 2}, {0, 2}, {3, 1, 2}, {0, 1, 2, 3}}) {
      const Options options = {{"axes", Shape(axes.begin(), axes.end())}};
      const Value scale = weight(pick(shape, axes), type);
      const Value bias = weight(pick(shape, axes), type);
      for (const auto& operands :
           std::vector<std::vector<std::optional<Value>>>{{x}, {x, scale, bias}, {x, {}, bias}}) {
        check({op("layerNormalization", operands, options)}, kSums);
      }
    }
  }
}

TEST(LayerNormalization, VarianceDoesNotCancel) {
  check_values(op("layerNormalization", {weight({1, 4}, cycle({40000, 40001, 40002, 40003}))}),
               {-1.3416354, -0.4472118, 0.4472118, 1.3416354}, kSums);
  check_values(op("layerNormalization", {weight({1, 256}, cycle({1234}))}), std::vector<Number>(256, 0), kExact);
}

TEST(LayerNormalization, EpsilonIsHonoured) {
  const Value x = input({1, 2}, cycle({-0x1p-20, 0x1p-20}));
  check_values(op("layerNormalization", {x}, {{"epsilon", 0}}), {-1, 1}, kSums);
  check({op("layerNormalization", {input({3, 33})}, {{"epsilon", 0.5}})}, kSums);
}

TEST(LayerNormalization, Float16StatisticsDoNotOverflow) {
  check({op("layerNormalization", {input({3, 130}, kFloat16, uniform(-60000, 60000))})}, kSums);
}

TEST(LayerNormalization, SpecialValuesStayInTheirRow) {
  check({op("layerNormalization", {input({4, 33}, planted(planted(typical(kFloat32), 33, kNan), 98, kInf))})}, kSums);
}

TEST(InstanceNormalization, BothLayouts) {
  for (const DataType type : types_of("instanceNormalization")) {
    for (const int64_t channels : {1, 3, 17}) {
      const Value first = input({2, channels, 7, 9}, type);
      const Value last = input({2, 7, 9, channels}, type);
      const Value scale = weight({channels}, type);
      const Value bias = weight({channels}, type);
      check({op("instanceNormalization", {first}), op("instanceNormalization", {last, scale}, {{"layout", "nhwc"}})},
            kSums);
      check({op("instanceNormalization", {first, scale, bias}, {{"epsilon", 0.125}}),
             op("instanceNormalization", {last, {}, bias}, {{"layout", "nhwc"}})},
            kSums);
    }
  }
}

TEST(BatchNormalization, EachAxis) {
  const Shape shape = {2, 17, 3, 33};
  for (const DataType type : types_of("batchNormalization")) {
    const Value x = input(shape, type);
    for (const int axis : {0, 1, 2, 3}) {
      const auto per_channel = [&] { return weight({shape[axis]}, type); };
      const Value variance = weight({shape[axis]}, type, uniform(0.1, 2));
      check({op("batchNormalization", {x, per_channel(), variance}, {{"axis", axis}}),
             op("batchNormalization", {x, per_channel(), variance, per_channel(), per_channel()},
                {{"axis", axis}, {"epsilon", 0.125}})},
            kSums);
    }
  }
}

}  // namespace
}  // namespace weft::differential
