// Operators that make images larger or smaller: resample2d, interpolate and convTranspose2d.
#include "differential/harness.h"

namespace weft::differential {
namespace {

const Dim kHeight = Dim::named("height");
const Dim kWidth = Dim::named("width");

std::vector<Bindings> image_sizes() {
  return {{{"height", 5}, {"width", 9}}, {{"height", 2}, {"width", 2}}, {{"height", 17}, {"width", 4}}};
}

Value resample(const Value& x, const char* mode, const Shape& sizes, const Shape& axes = {2, 3}) {
  return op("resample2d", {x}, {{"mode", mode}, {"sizes", sizes}, {"axes", axes}});
}

TEST(Resample, KnownValues) {
  const Value x = weight({1, 1, 1, 4}, cycle({0, 1, 2, 3}));
  check_values(resample(x, "linear", {1, 8}), {0, 0.25, 0.75, 1.25, 1.75, 2.25, 2.75, 3}, kExact);
  check_values(resample(x, "nearest-neighbor", {1, 2}), {0, 2}, kExact);
  check_values(resample(weight({1, 1, 1, 2}, kInt8, cycle({-3, -1})), "linear", {1, 4}), {-3, -2, -1, -1}, kExact);
  check_values(resample(weight({1, 1, 1, 2}, cycle({kInf, 1})), "linear", {1, 4}), {kInf, kInf, kInf, 1}, kExact);
}

TEST(Interpolate, ClampsPositions) {
  const Value y = op("interpolate", {weight({3}, cycle({1, 10, 100})), weight({2, 2}, kInt64, cycle({-1, 1, 2, 7})),
                                     weight({2, 2}, cycle({2, 3, 4, 5}))});
  check_values(y, {32, 900}, kExact);
}

TEST(Interpolate, EachAxisAndReduction) {
  for (const DataType type : types_of("interpolate")) {
    const Value x = transpose(weight({3, 19, 7}, type, planted(uniform(-1, 1), 40, kNan)), {2, 0, 1});
    Values outputs;
    for (const int taps : {1, 2, 5}) {
      const Value positions = weight({11, taps}, kInt64, whole(-2, 20));
      const Value weights = weight({11, taps});
      for (const int axis : {0, 1, 2}) {
        for (const char* reduction : {"add", "max"}) {
          outputs.push_back(op("interpolate", {x, positions, weights}, {{"axis", axis}, {"reduction", reduction}}));
        }
      }
    }
    check(outputs, kSums);
  }
}

TEST(Resample, EachTypeModeAndPairOfAxes) {
  for (const DataType type : types_of("resample2d")) {
    const Value x = weight({3, 7, 6, 17}, type);
    for (const auto& [mode, tolerance] : {std::pair{"nearest-neighbor", kIdentical}, {"linear", kSums}}) {
      Values outputs;
      for (const Shape& axes : std::vector<Shape>{{2, 3}, {1, 2}, {3, 0}}) {
        for (const Shape& sizes : std::vector<Shape>{{1, 1}, {6, 17}, {15, 3}, {2, 33}}) {
          outputs.push_back(resample(x, mode, sizes, axes));
        }
      }
      check(outputs, tolerance);
    }
  }
}

TEST(Resample, PixelsOfAFewChannelsThenTheirScales) {
  for (const int64_t channels : {2, 3, 4, 5}) {
    const Value image = op("resample2d", {input({2, 9, 23, channels})},
                           {{"mode", "linear"}, {"sizes", Shape{7, 37}}, {"axes", Shape{1, 2}}});
    check({(image - weight({channels})) * weight({channels}) + input({1})}, kSums);
  }
}

TEST(Resample, LinesOfSeveralStripsWithAnEpilogue) {
  for (const auto& [channels, width] : {std::pair{1, 4099}, {3, 1401}, {17, 257}}) {
    const auto finished = [&](int64_t from) {
      const Value image = resample(input({2, 3, from, channels}), "linear", {2, width}, {1, 2});
      return image * weight({channels}) + input({2, 2, width, 1});
    };
    check({finished(width / 3), transpose(finished(width + 9), {0, 3, 1, 2})}, kSums);
  }
  check({resample(input({1, 1, 3, 99}), "linear", {2, 4099}) * weight({4099}) + input({2, 1})}, kSums);
}

TEST(Resample, ShrinksFromShufflesToGathers) {
  Values outputs;
  const Value x = input({1, 3, 130, 3}, planted(typical(kFloat32), 600, kNan));
  for (const int64_t width : {129, 87, 61, 43, 33, 23, 7, 1})
    outputs.push_back(resample(x, "linear", {2, width}, {1, 2}));
  check(outputs, kSums);
}

TEST(Resample, IsLaidOutForItsTransposition) {
  Values outputs;
  for (const Shape& permutation : std::vector<Shape>{{0, 3, 1, 2}, {3, 2, 1, 0}, {2, 3, 0, 1}, {0, 2, 1, 3}}) {
    for (const int64_t channels : {1, 3, 19}) {
      for (const Shape& sizes : std::vector<Shape>{{3, 21}, {1, 1}}) {
        outputs.push_back(transpose(resample(input({2, 5, 9, channels}), "linear", sizes, {1, 2}), permutation));
      }
    }
  }
  check(outputs, kSums);
}

TEST(Resample, NamedSizes) {
  Values outputs;
  for (const DataType type : {kFloat32, kUint8}) {
    const Value x = input({1, 3, kHeight, kWidth}, type);
    for (const char* mode : {"nearest-neighbor", "linear"}) {
      outputs.push_back(op("resample2d", {x}, {{"mode", mode}, {"scales", std::vector{2.0, 0.7}}}));
      outputs.push_back(resample(x, mode, {kWidth, 4}));
    }
  }
  check(outputs, kSums, image_sizes());
}

Value conv_transpose(const Value& x, const Shape& filter, const Options& options) {
  return op("convTranspose2d", {x, weight(filter)}, options);
}

TEST(ConvTranspose, KnownValues) {
  const Value y =
      op("convTranspose2d", {input({1, 1, 1, 3}, cycle({1, kInf, 3})), weight({1, 1, 1, 3}, cycle({1, 2, 4}))},
         {{"strides", Shape{1, 2}}});
  check_values(y, {1, 2, kInf, kInf, kInf, 6, 12}, kExact);
}

TEST(ConvTranspose, StridesDilationsAndPadding) {
  const Value x = input({2, 3, 6, 7});
  for (const Shape& strides : std::vector<Shape>{{1, 1}, {2, 2}, {3, 4}, {7, 1}}) {
    Values outputs;
    for (const Shape& dilations : std::vector<Shape>{{1, 1}, {2, 3}}) {
      for (const Shape& padding : std::vector<Shape>{{0, 0, 0, 0}, {1, 2, 1, 0}, {5, 0, 4, 3}}) {
        const Options options = {{"strides", strides},
                                 {"dilations", dilations},
                                 {"padding", padding},
                                 {"outputPadding", Shape{strides[0] - 1, 0}}};
        outputs.insert(outputs.end(),
                       {conv_transpose(x, {3, 5, 3, 4}, options), conv_transpose(x, {3, 2, 1, 2}, options)});
      }
    }
    check(outputs, kSums);
  }
}

TEST(ConvTranspose, LayoutsGroupsAndTypes) {
  const std::vector<std::pair<const char*, Shape>> filters = {
      {"iohw", {6, 5, 3, 2}}, {"hwoi", {3, 2, 5, 6}}, {"ohwi", {5, 3, 2, 6}}};
  for (const DataType type : types_of("convTranspose2d")) {
    Values outputs;
    for (const auto& [layout, filter] : filters) {
      for (const int groups : {1, 2, 6}) {
        outputs.push_back(op("convTranspose2d",
                             {input({1, 4, 5, 6}, type), weight(filter, type), weight({5 * groups}, type)},
                             {{"inputLayout", "nhwc"},
                              {"filterLayout", layout},
                              {"groups", groups},
                              {"strides", Shape{2, 2}},
                              {"outputSizes", Shape{10, 10}}}));
      }
    }
    check(outputs, kSums);
  }
}

TEST(ConvTranspose, DepthwiseAndWinogradPhases) {
  const Value x = input({1, 33, 15, 17});
  const Options options = {{"strides", Shape{2, 2}}, {"padding", Shape{1, 0, 7, 2}}};
  check({conv_transpose(x, {33, 31, 6, 6}, options), conv_transpose(x, {33, 32, 3, 3}, {}),
         conv_transpose(x, {33, 1, 6, 4}, concatenated(options, {{"groups", 33}}))},
        kSums);
}

TEST(ConvTranspose, OutputsThatNoInputReaches) {
  const Value pixel = input({1, 2, 1, 1});
  check({conv_transpose(pixel, {2, 3, 2, 2}, {{"strides", Shape{INT32_MAX, INT32_MAX}}}),
         conv_transpose(pixel, {2, 3, 2, 1},
                        {{"strides", Shape{9, 1}}, {"padding", Shape{4, 0, 0, 0}}, {"outputPadding", Shape{8, 0}}}),
         conv_transpose(input({1, 2, 2, 2}), {2, 3, 1, 1},
                        {{"strides", Shape{5, 1000}}, {"padding", Shape{1, 2, 0, 0}}})},
        kSums);
}

TEST(ConvTranspose, RefusesToComputeGroupsThatDoNotDivideTheChannels) {
  check_fails(conv_transpose(input({1, 4, 2, 2}), {4, 1, 3, 3}, {{"groups", 3}}),
              {"convTranspose2d: groups is 3, but must divide the 4 input channels"});
}

TEST(ConvTranspose, NamedSizes) {
  const Value x = input({1, 3, kHeight, kWidth});
  check({conv_transpose(x, {3, 5, 4, 3}, {{"strides", Shape{2, 2}}, {"padding", Shape{1, 1, 3, 0}}}),
         conv_transpose(x, {3, 5, 2, 2}, {{"strides", Shape{3, 2}}, {"outputSizes", Shape{kHeight * 3, kWidth * 2}}})},
        kSums, image_sizes());
}

}  // namespace
}  // namespace weft::differential
