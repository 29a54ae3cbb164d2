// Convolution and pooling.
#include <string>

#include "differential/harness.h"

namespace weft::differential {
namespace {

struct Conv {
  int64_t batch = 1;
  int64_t height = 9;
  int64_t width = 11;
  int64_t inputs = 7;
  int64_t outputs = 17;
  int64_t groups = 1;
  Shape window = {3, 3};
  Shape padding = {1, 1, 1, 1};
  Shape strides = {1, 1};
  Shape dilations = {1, 1};
  DataType type = kFloat32;
  Fill fill{};
};

/// `sizes`, which are in the order `from`, in the order `to`.
Shape laid_out(const Shape& sizes, std::string_view from, std::string_view to) {
  Shape shape;
  for (const char axis : to) shape.push_back(sizes[from.find(axis)]);
  return shape;
}

Value convolve(const Conv& c, const std::string& layout, const std::string& filter_layout) {
  const Shape image = laid_out({c.batch, c.inputs, c.height, c.width}, "nchw", layout);
  const Shape filter = laid_out({c.outputs, c.inputs / c.groups, c.window[0], c.window[1]}, "oihw", filter_layout);
  return op("conv2d", {input(image, c.type, c.fill), weight(filter, c.type), weight({c.outputs}, c.type)},
            {{"padding", c.padding},
             {"strides", c.strides},
             {"dilations", c.dilations},
             {"groups", c.groups},
             {"inputLayout", layout},
             {"filterLayout", filter_layout}});
}

void check_conv(const Conv& c, std::source_location caller = std::source_location::current()) {
  check({convolve(c, "nchw", "oihw"), convolve(c, "nhwc", "ohwi")}, kSums, kOneRun, caller);
}

/// A dense, a grouped and a depthwise convolution.
const std::vector<Conv> kKinds = {
    {}, {.inputs = 6, .outputs = 21, .groups = 3}, {.inputs = 19, .outputs = 19, .groups = 19}};

const std::vector<Shape> kWindows = {{1, 1}, {2, 2}, {3, 3}, {5, 5}, {7, 7}, {1, 7}, {3, 1}, {2, 5}};

TEST(Conv, EveryLayoutAndType) {
  for (Conv c : kKinds) {
    c.batch = 2;
    c.window = {3, 2};
    for (const DataType type : types_of("conv2d")) {
      c.type = type;
      for (const char* filter : {"oihw", "hwio", "ohwi", "ihwo"}) {
        check({convolve(c, "nchw", filter), convolve(c, "nhwc", filter)}, type == kFloat16 ? kHalfChain : kSums);
      }
    }
  }
}

TEST(Conv, Defaults) { check({op("conv2d", {input({2, 3, 7, 9}), weight({5, 3, 3, 2})})}, kSums); }

TEST(Conv, WindowsAndStrides) {
  for (Conv c : kKinds) {
    for (const Shape& window : kWindows) {
      for (const Shape& strides : std::vector<Shape>{{1, 1}, {2, 2}, {3, 1}, {1, 4}}) {
        c.window = window;
        c.strides = strides;
        check_conv(c);
      }
    }
  }
}

TEST(Conv, PaddingAndDilations) {
  for (Conv c : kKinds) {
    // The last puts whole windows in the padding.
    for (const Shape& padding : std::vector<Shape>{{0, 0, 0, 0}, {0, 1, 0, 1}, {2, 0, 1, 3}, {6, 5, 7, 9}}) {
      for (const Shape& dilations : std::vector<Shape>{{1, 1}, {2, 2}, {1, 3}}) {
        for (const int stride : {1, 2}) {
          c.padding = padding;
          c.dilations = dilations;
          c.strides = {stride, stride};
          check_conv(c);
        }
      }
    }
  }
}

TEST(Conv, AwkwardChannelCounts) {
  for (size_t i = 0; i < kAwkwardSizes.size(); ++i) {
    const int64_t inputs = kAwkwardSizes[i];
    const int64_t outputs = kAwkwardSizes[(i + 6) % kAwkwardSizes.size()];
    check_conv({.height = 5, .width = 7, .inputs = inputs, .outputs = outputs});
    check_conv({.inputs = inputs, .outputs = outputs, .window = {1, 1}, .padding = {0, 0, 0, 0}});
    check_conv({.height = 5, .width = 7, .inputs = inputs, .outputs = inputs, .groups = inputs});
  }
}

TEST(Conv, FewInputChannels) {
  for (const int64_t inputs : {1, 2, 3, 4}) {
    check_conv({.batch = 2, .height = 17, .width = 33, .inputs = inputs, .strides = {2, 2}});
    check_conv({.height = 31,
                .width = 33,
                .inputs = inputs,
                .outputs = 33,
                .window = {7, 7},
                .padding = {3, 3, 3, 3},
                .strides = {2, 2}});
    check_conv({.inputs = inputs, .outputs = 1, .dilations = {2, 2}});
  }
}

TEST(Conv, GroupsAndChannelMultipliers) {
  check_conv({.inputs = 7, .outputs = 14, .groups = 7});
  check_conv({.inputs = 17, .outputs = 51, .groups = 17, .strides = {2, 2}});
  check_conv({.inputs = 14, .outputs = 7, .groups = 7});
  check_conv({.batch = 2, .inputs = 66, .outputs = 130, .groups = 2});
  check_conv({.inputs = 128, .outputs = 128, .groups = 32});
  check_conv({.inputs = 30, .outputs = 51, .groups = 3, .window = {1, 1}, .padding = {0, 0, 0, 0}});
}

TEST(Conv, GroupsThatFitInAVector) {
  for (const int64_t size : {2, 4, 8, 16}) {
    Conv c = {.height = 4, .width = 19, .inputs = 5 * size, .outputs = 5 * size, .groups = 5};
    c.fill = planted(typical(kFloat32), 100, kNan);
    for (const auto& [window, stride] : {std::pair{3, 1}, {3, 2}, {2, 1}}) {
      c.window = {window, window};
      c.strides = {stride, stride};
      check({convolve(c, "nhwc", "ohwi")}, kSums);
    }
  }
  check_conv({.height = 3, .width = 3, .inputs = 1028, .outputs = 1028, .groups = 257});  // threads divide the channels
}

TEST(Conv, DepthwiseRowsOfEveryLength) {
  for (const auto& [side, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}}) {
    Values outputs;
    for (const int64_t width : {1, 6, 8, 9, 15, 16, 17, 18}) {
      for (const int padding : {side / 2, 21}) {
        const Conv c = {.height = 2,
                        .width = width,
                        .inputs = 5,
                        .outputs = 5,
                        .groups = 5,
                        .window = {2, side},
                        .padding = {1, 0, padding, padding},
                        .strides = {1, stride}};
        outputs.push_back(convolve(c, "nhwc", "ohwi"));
      }
    }
    check(outputs, kSums);
  }
}

TEST(Conv, NarrowAndWideImages) {
  for (Conv c : kKinds) {
    for (const auto& [height, width] : {std::pair{1, 1}, {1, 2}, {2, 1}, {3, 3}, {2, 521}, {257, 1}}) {
      c.height = height;
      c.width = width;
      check_conv(c);
    }
  }
}

TEST(Conv, LargeEnoughForThreadsAndCacheBlocks) {
  check_conv({.height = 7, .width = 7, .inputs = 257, .outputs = 65, .strides = {2, 2}});
  check_conv({.height = 3, .width = 5, .inputs = 2311, .outputs = 33, .window = {1, 1}, .padding = {0, 0, 0, 0}});
  check_conv(
      {.batch = 2, .height = 31, .width = 33, .inputs = 33, .outputs = 65, .window = {1, 1}, .padding = {0, 0, 0, 0}});
  check_conv({.batch = 2, .height = 31, .width = 33, .inputs = 65, .outputs = 65, .groups = 65});
  check_conv(
      {.height = 63, .width = 65, .inputs = 33, .outputs = 33, .groups = 33, .window = {5, 5}, .strides = {2, 2}});
}

TEST(Conv, ShapesThatSuitWinograd) {
  for (const auto& [height, width] : {std::pair{7, 7}, {8, 8}, {9, 13}, {14, 14}, {15, 18}, {30, 29}}) {
    check_conv({.height = height, .width = width, .inputs = 32, .outputs = 32});
    check_conv({.height = height, .width = width, .inputs = 33, .outputs = 47, .padding = {0, 2, 1, 0}});
  }
  check_conv({.batch = 3, .height = 14, .width = 14, .inputs = 65, .outputs = 33, .padding = {0, 0, 0, 0}});
  check_conv({.height = 14, .width = 14, .inputs = 130, .outputs = 97});
  check_conv({.height = 2, .width = 257, .inputs = 65, .outputs = 65});
  // Smaller tiles pay on small maps with many channels.
  check_conv({.height = 7, .width = 7, .inputs = 130, .outputs = 130});
  check_conv({.batch = 5, .height = 8, .width = 9, .inputs = 97, .outputs = 130, .padding = {2, 0, 0, 1}});
  check_conv({.height = 7, .width = 7, .inputs = 521, .outputs = 97});
  check_conv({.height = 14, .width = 14, .inputs = 32, .outputs = 32, .padding = {5, 4, 3, 6}});
  check_conv({.height = 14, .width = 14, .inputs = 32, .outputs = 32, .dilations = {2, 2}});
}

TEST(Conv, WritesIntoAConcat) {
  // An infinity sends a Winograd tile to direct sums, which have to keep to their own channels too.
  Conv c = {.batch = 2, .height = 14, .width = 13, .inputs = 17, .outputs = 33};
  c.fill = planted(typical(kFloat32), 1000, kInf);
  const Conv pointwise = {.batch = 2, .height = 14, .width = 13, .window = {1, 1}, .padding = {0, 0, 0, 0}};
  for (const auto& [layout, axis] : {std::pair{"nchw", 1}, {"nhwc", 3}}) {
    const Value winograd = op("abs", {convolve(c, layout, "oihw")});
    check({op("concat", {convolve(pointwise, layout, "oihw"), winograd}, {{"axis", axis}})}, kSums);
  }
}

TEST(Conv, AFilterThatIsNotKeptTransformedServesEachSize) {
  const Dim batch = Dim::named("batch");
  const Dim side = Dim::named("side");
  const Value filter = weight({225, 130, 3, 3}, planted(typical(kFloat32), 129 * 9, kNan));
  // Direct sums, then tiles of 2 and of 4.
  check({op("conv2d", {input({batch, 130, side, side}), filter})}, kSums,
        {{{"batch", 1}, {"side", 3}}, {{"batch", 2}, {"side", 6}}, {{"batch", 1}, {"side", 10}}});
}

TEST(Conv, SpecialValuesReachOnlyTheWindowsThatHoldThem) {
  for (Conv c : concatenated(kKinds, {{.inputs = 3},
                                      {.height = 16, .width = 17, .inputs = 32, .outputs = 32},
                                      {.height = 7, .width = 8, .inputs = 130, .outputs = 97}})) {
    const int64_t size = c.inputs * c.height * c.width;
    for (const double special : {kNan, kInf, kFloatMax / 2}) {  // the last overflows only inside a transform
      c.fill = planted(planted(typical(kFloat32), size / 2, special), size - 1, -special);
      check_conv(c);
    }
  }
}

TEST(Conv, PaddingIsZerosEvenUnderAnInfiniteWeight) {
  for (const int64_t groups : {1, 32}) {
    const Value filter = weight({32, 32 / groups, 3, 3}, planted(typical(kFloat32), 0, kInf));
    check({op("conv2d", {input({1, 32, 14, 14}), filter}, {{"padding", Shape{1, 1, 1, 1}}, {"groups", groups}})},
          kSums);
  }
}

void check_pools(const Shape& nchw, const Options& options, DataType type = kFloat32, const Fill& fill = {},
                 std::source_location caller = std::source_location::current()) {
  for (const std::string_view name : {"averagePool2d", "l2Pool2d", "maxPool2d"}) {
    if (!find_operator(name)->operands.front().types.contains(type)) continue;
    Values outputs;
    for (const char* layout : {"nchw", "nhwc"}) {
      const Value x = input(laid_out(nchw, "nchw", layout), type, fill);
      outputs.push_back(op(name, {x}, concatenated(options, {{"layout", layout}})));
    }
    check(outputs, name == "maxPool2d" ? kExact : kSums, kOneRun, caller);
  }
}

TEST(Pool, WindowsAndStrides) {
  for (const Shape& window : kWindows) {
    for (const Shape& strides : std::vector<Shape>{{1, 1}, {2, 3}}) {
      check_pools({2, 17, 9, 11}, {{"windowDimensions", window}, {"strides", strides}});
    }
  }
}

TEST(Pool, PaddingDilationsAndRounding) {
  for (const Shape& padding : std::vector<Shape>{{1, 1, 1, 1}, {0, 1, 2, 0}, {4, 5, 6, 3}}) {
    for (const Shape& dilations : std::vector<Shape>{{1, 1}, {2, 3}}) {
      for (const char* rounding : {"floor", "ceil"}) {
        // All negative, so that padding with zeros would win the maximum.
        check_pools({1, 7, 10, 11},
                    {{"windowDimensions", Shape{3, 3}},
                     {"strides", Shape{2, 2}},
                     {"padding", padding},
                     {"dilations", dilations},
                     {"outputShapeRounding", rounding}},
                    kFloat32, uniform(-2, -1));
      }
    }
  }
  check_pools({1, 3, 8, 8},
              {{"windowDimensions", Shape{3, 3}}, {"strides", Shape{2, 2}}, {"outputSizes", Shape{4, 4}}});
}

TEST(Pool, AwkwardChannelCountsAndEveryType) {
  const Options options = {{"windowDimensions", Shape{3, 2}}, {"padding", Shape{1, 1, 0, 1}}};
  for (const int64_t channels : kAwkwardSizes) {
    check_pools({1, channels, 3, 5}, options);
    check_pools({2, channels, 7, 7}, {});
  }
  for (const DataType type : kDataTypes) check_pools({1, 19, 5, 7}, options, type);
}

TEST(Pool, LargeEnoughForThreads) {
  check_pools({2, 33, 31, 63},
              {{"windowDimensions", Shape{3, 3}}, {"strides", Shape{2, 2}}, {"padding", Shape{1, 1, 1, 1}}});
  check_pools({1, 65, 33, 31}, {});
}

TEST(Pool, SpecialValues) {
  check_pools({1, 19, 7, 7}, {{"windowDimensions", Shape{2, 2}}}, kFloat32,
              among({kNan, kInf, -kInf, -kInf, -kInf, 1, 2}));
}

TEST(Pool, AWindowWhollyInThePaddingGivesZero) {
  const Value x = input({1, 1, 1, 2}, cycle({-3, -4}));
  const Options options = {{"windowDimensions", Shape{1, 2}},
                           {"strides", Shape{1, 2}},
                           {"padding", Shape{0, 0, 0, 1}},
                           {"outputShapeRounding", "ceil"}};
  check_values(op("maxPool2d", {x}, options), {-3, 0}, kExact);
  check_values(op("averagePool2d", {x}, options), {-3.5, 0}, kExact);
  check_values(op("l2Pool2d", {x}, options), {5, 0}, kExact);
}

}  // namespace
}  // namespace weft::differential
