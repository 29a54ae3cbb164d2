// Convolution and pooling: operators that slide a window over images.
#include <numeric>
#include <utility>

#include "backends/reference/statistics.h"
#include "backends/reference/step.h"
#include "core/error.h"

namespace weft::reference {
namespace {

/// The permutation that takes axes named as in `layout` to the order `wanted`.
Axes reordering(std::string_view layout, std::string_view wanted) {
  Axes permutation;
  for (const char axis : wanted) permutation.push_back(static_cast<int>(layout.find(axis)));
  return permutation;
}

/// A step's input and result as images, whatever their layout.
template <typename T>
class Images {
 public:
  Images(const Step& step, std::string_view layout)
      : order_(reordering(layout, "nhwc")),
        input_(pick(step.input().extents(), order_)),
        result_(pick(step.result().extents(), order_)),
        values_(load_transposed<T>(step.input(), order_)),
        padding_(step.list("padding", {0, 0, 0, 0})),
        strides_(step.list("strides", {1, 1})),
        dilations_(step.list("dilations", {1, 1})) {}

  [[nodiscard]] Extents input_size() const { return {input_[1], input_[2]}; }
  [[nodiscard]] const Axes& order() const { return order_; }

  /// Calls `visit` for each pixel of the result in turn, with the input pixels in its window, row by row. A pixel
  /// points to its channels, and is null in the padding.
  template <typename Visit>
  void slide(const Extents& window, Visit visit) const {
    for_each_output([&](int64_t image, int64_t y, int64_t x) {
      std::vector<const T*> pixels;
      for (int64_t i = 0; i < window[0]; ++i) {
        for (int64_t j = 0; j < window[1]; ++j) {
          pixels.push_back(pixel(image, y * strides_[0] + i * dilations_[0] - padding_[0],
                                 x * strides_[1] + j * dilations_[1] - padding_[2]));
        }
      }
      visit(pixels);
    });
  }

  /// The same for a transposed convolution. Only some places in the window line up with an input pixel, so each pixel
  /// comes with its place.
  template <typename Visit>
  void slide_transposed(const Extents& window, Visit visit) const {
    for_each_output([&](int64_t image, int64_t y, int64_t x) {
      std::vector<std::pair<int64_t, const T*>> pixels;
      for (int64_t i = 0; i < window[0]; ++i) {
        for (int64_t j = 0; j < window[1]; ++j) {
          const int64_t row = y + padding_[0] - i * dilations_[0];
          const int64_t column = x + padding_[2] - j * dilations_[1];
          if (row % strides_[0] != 0 || column % strides_[1] != 0) continue;
          pixels.emplace_back(i * window[1] + j, pixel(image, row / strides_[0], column / strides_[1]));
        }
      }
      visit(pixels);
    });
  }

 private:
  template <typename Visit>
  void for_each_output(Visit visit) const {
    for (int64_t image = 0; image < result_[0]; ++image) {
      for (int64_t y = 0; y < result_[1]; ++y) {
        for (int64_t x = 0; x < result_[2]; ++x) visit(image, y, x);
      }
    }
  }

  [[nodiscard]] const T* pixel(int64_t image, int64_t y, int64_t x) const {
    if (y < 0 || y >= input_[1] || x < 0 || x >= input_[2]) return nullptr;
    return values_.data() + ((image * input_[1] + y) * input_[2] + x) * input_[3];
  }

  Axes order_;  // takes the layout to "nhwc", the order of the next three
  Extents input_;
  Extents result_;
  std::vector<T> values_;
  Extents padding_;  // top, bottom, left, right
  Extents strides_;
  Extents dilations_;
};

void conv2d(const Step& step) {
  const Images<double> images(step, step.call.choice("inputLayout"));
  const Axes filter_order = reordering(step.call.choice("filterLayout"), "ohwi");
  const Extents filter = pick(step.input(1).extents(), filter_order);
  const std::vector<double> weights = load_transposed<double>(step.input(1), filter_order);
  const std::vector<double> bias = step.operand_or("bias", 0, {filter[0]});
  const int64_t groups = step.call.integer("groups");
  const int64_t group_inputs = filter[3];
  const int64_t group_outputs = filter[0] / groups;

  const Offsets targets = offsets_along(step.result().extents(), images.order());
  auto target = targets.begin();
  std::vector<double> patch;
  images.slide({filter[1], filter[2]}, [&](const std::vector<const double*>& pixels) {
    for (int64_t group = 0; group < groups; ++group) {
      patch.clear();
      for (const double* pixel : pixels) {
        for (int64_t i = 0; i < group_inputs; ++i) patch.push_back(pixel ? pixel[group * group_inputs + i] : 0);
      }
      for (int64_t output = group * group_outputs; output < (group + 1) * group_outputs; ++output) {
        const auto kernel = weights.begin() + output * std::ssize(patch);
        store(step.result(), *target++, std::inner_product(patch.begin(), patch.end(), kernel, bias[output]));
      }
    }
  });
}

void conv_transpose2d(const Step& step) {
  const Images<double> images(step, step.call.choice("inputLayout"));
  const Axes filter_order = reordering(step.call.choice("filterLayout"), "hwio");
  const Extents filter = pick(step.input(1).extents(), filter_order);
  const std::vector<double> weights = load_transposed<double>(step.input(1), filter_order);
  const int64_t groups = step.call.integer("groups");
  if (filter[2] % groups != 0)
    fail(ErrorCode::kNotSupported, "{}: groups is {}, but must divide the {} input channels", step.call.place(), groups,
         filter[2]);
  const int64_t group_inputs = filter[2] / groups;
  const int64_t group_outputs = filter[3];
  const std::vector<double> bias = step.operand_or("bias", 0, {groups * group_outputs});

  const Offsets targets = offsets_along(step.result().extents(), images.order());
  auto target = targets.begin();
  images.slide_transposed({filter[0], filter[1]}, [&](const auto& pixels) {
    for (int64_t output = 0; output < std::ssize(bias); ++output) {
      const int64_t first = output / group_outputs * group_inputs;
      double sum = bias[output];
      for (const auto& [place, pixel] : pixels) {
        for (int64_t i = first; i < first + group_inputs; ++i) {
          sum += (pixel ? pixel[i] : 0) * weights[(place * filter[2] + i) * group_outputs + output % group_outputs];
        }
      }
      store(step.result(), *target++, sum);
    }
  });
}

/// `summarize` takes the values in a window, without its padding. There is at least one.
template <typename T>
void pool(const Step& step, T (*summarize)(const std::vector<T>&)) {
  const Images<T> images(step, step.call.choice("layout"));
  const int64_t channels = step.input().extents()[images.order().back()];
  const Offsets targets = offsets_along(step.result().extents(), images.order());
  auto target = targets.begin();
  images.slide(step.list("windowDimensions", images.input_size()), [&](const std::vector<const T*>& pixels) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      std::vector<T> values;
      for (const T* pixel : pixels) {
        if (pixel) values.push_back(pixel[channel]);
      }
      store(step.result(), *target++, values.empty() ? 0 : summarize(values));
    }
  });
}

void max_pool(const Step& step) {
  with_wide_type(step.input().type(), [&]<typename T>(T) { pool(step, maximum<T>); });
}

}  // namespace

Rules window_rules() {
  return {
      {"conv2d", conv2d},
      {"convTranspose2d", conv_transpose2d},
      {"averagePool2d", [](const Step& step) { pool(step, mean); }},
      {"l2Pool2d", [](const Step& step) { pool(step, l2_norm); }},
      {"maxPool2d", max_pool},
  };
}

}  // namespace weft::reference
