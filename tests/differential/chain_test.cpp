// Convolutions on images too large for the cache, which run in bands through rings of a few lines.
#include "differential/harness.h"

namespace weft::differential {
namespace {

/// Between the layers. With the sizes below, that is several megabytes for each of three threads' caches.
constexpr int64_t kWide = 40;

Value conv(const Value& x, const Shape& filter, Options options = {}) {
  options.emplace_back("inputLayout", "nhwc");
  return op("conv2d", {x, weight(filter, uniform(-0.3, 0.3)), weight({filter[0]})}, options);
}

Value expand(const Value& x) { return op("relu", {conv(x, {kWide, 2, 1, 1})}); }

Value depthwise(const Value& x, int64_t side, const Options& options) {
  return conv(x, {kWide, 1, side, side}, concatenated(options, {{"groups", kWide}}));
}

Value project(const Value& x) { return conv(x, {2, kWide, 1, 1}); }

TEST(Chain, ResidualIsNotOverwrittenWhileNeighboursReadIt) {
  const Value x = op("neg", {input({1, 211, 67, 2})});
  check({project(op("hardSwish", {depthwise(expand(x), 3, {{"padding", Shape{1, 1, 1, 1}}})})) + x}, kSums);
}

TEST(Chain, WindowsOfEveryKindAcrossABatch) {
  const Value x = expand(input({3, 71, 67, 2}));
  for (const Value& y : {depthwise(x, 3, {{"strides", Shape{2, 2}}, {"padding", Shape{0, 1, 0, 1}}}),
                         depthwise(x, 1, {{"strides", Shape{3, 3}}, {"padding", Shape{7, 7, 0, 0}}}),
                         conv(x, {kWide, 2, 2, 1}, {{"groups", kWide / 2}, {"dilations", Shape{3, 1}}})}) {
    check({project(y)}, kSums);
  }
}

TEST(Chain, PoolsComeFirstBetweenAndLast) {
  const auto pool = [](std::string_view name, const Value& x, const Options& options) {
    return op(name, {x}, concatenated(options, {{"layout", "nhwc"}, {"windowDimensions", Shape{3, 2}}}));
  };
  const Value spread = pool("averagePool2d", expand(input({2, 107, 67, 2})),
                            {{"dilations", Shape{2, 1}}, {"padding", Shape{6, 1, 0, 1}}});
  check({pool("maxPool2d", spread, {{"strides", Shape{4, 3}}, {"outputShapeRounding", "ceil"}})}, kSums);
  check({project(pool("maxPool2d", input({1, 211, 67, kWide}), {}))}, kSums);
}

TEST(Chain, EndsInAConcat) {
  const Value x = op("neg", {input({1, 211, 67, 2})});
  check({op("concat", {project(expand(x)), x, op("tanh", {project(expand(x))})}, {{"axis", 3}})}, kSums);
}

TEST(Chain, AnIntermediateThatIsNeededElsewhereStaysWhole) {
  const Value wide = expand(input({1, 211, 67, 2}));
  check({project(wide), wide}, kSums);
  check({depthwise(wide, 1, {}) + wide}, kSums);
}

}  // namespace
}  // namespace weft::differential
