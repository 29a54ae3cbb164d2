// Interpolation along one axis, or along two neighbouring ones in a single pass.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "backends/cpu/steps/epilogue.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

/// Only pools over regions ask for this, and too rarely to compile it for each instruction set.
void take_largest(const Interpolation& job) {
  const auto& [input, stride, positions, weights, count, taps, length, output] = job;
  std::fill_n(output, count * length, -std::numeric_limits<float>::infinity());
  for (int64_t tap = 0; tap < count * taps; ++tap) {
    const float* from = input + positions[tap] * stride;
    const float weight = weights[tap];
    float* to = output + tap / taps * length;
    std::transform(from, from + length, to, to, [weight](float x, float largest) {
      const float term = weight * x;
      return term > largest || std::isnan(term) ? term : largest;
    });
  }
}

/// The positions and weights for one axis, which are two inputs of the node.
struct Taps {
  Taps(Planner& planner, size_t input, int64_t source_extent)
      : positions(planner.dense_input(input).address),
        weights(planner.dense_input(input + 1).address),
        extent(source_extent),
        count(planner.input(input).extents[0]),
        each(planner.input(input).extents[1]) {}

  /// For `outputs` from `first` on, of pixels that are `length` floats. It lacks the input and the output.
  [[nodiscard]] Interpolation job(const Frame& frame, int64_t first, int64_t outputs, int64_t length) const {
    return {nullptr,
            length,
            frame.at<int64_t>(positions) + first * each,
            frame.at<float>(weights) + first * each,
            outputs,
            each,
            length,
            nullptr};
  }

  Address positions, weights;
  int64_t extent, count, each;
};

int64_t lane_table_bytes(int64_t floats, int64_t taps, int64_t lanes) {
  return ceil_div(floats, lanes) * (taps * lanes + 1) * static_cast<int64_t>(sizeof(int64_t));
}

/// Spells `job` out for each of its floats. A line has `line_size` of them.
LaneInterpolation make_lane_table(const Interpolation& job, int64_t line_size, int64_t lanes, std::byte* memory) {
  const int64_t floats = job.count * job.length;
  const int64_t vectors = ceil_div(floats, lanes);
  const int64_t entries = job.taps * lanes;  // for each vector
  auto* offsets = reinterpret_cast<int32_t*>(memory);
  auto* weights = reinterpret_cast<float*>(offsets + vectors * entries);
  auto* starts = reinterpret_cast<int64_t*>(weights + vectors * entries);

  int64_t window = 1;
  for (int64_t vector = 0, pixel = 0, channel = 0; vector < vectors; ++vector) {
    for (int64_t lane = 0; lane < lanes; ++lane) {
      for (int64_t tap = 0, at = vector * entries + lane; tap < job.taps; ++tap, at += lanes) {
        offsets[at] = static_cast<int32_t>(job.positions[pixel * job.taps + tap] * job.length + channel);
        weights[at] = job.weights[pixel * job.taps + tap];
      }
      if (vector * lanes + lane + 1 < floats && ++channel == job.length)
        std::tie(pixel, channel) = std::pair(pixel + 1, 0);
    }
    const auto [low, high] = std::ranges::minmax(std::span(offsets + vector * entries, entries));
    starts[vector] = low;
    window = std::max(window, ceil_div(high - low + 1, lanes));
  }
  if (window > kMaxLaneWindow || window * lanes > line_size) window = 0;
  for (int64_t vector = 0; vector < vectors; ++vector) {
    starts[vector] = std::min(starts[vector], line_size - window * lanes);
    for (int32_t& offset : std::span(offsets + vector * entries, entries))
      offset -= static_cast<int32_t>(starts[vector]);
  }
  return {nullptr, starts, offsets, weights, window, job.taps, floats, nullptr};
}

/// Sees its input as lines of pixels. Each line of the result is first blended from the lines above and below it, if
/// that axis changes too, then interpolated across a strip at a time, and finished while it is in the cache.
class InterpolationStep {
 public:
  /// `axis` runs across.
  InterpolationStep(Planner& planner, int axis, const std::optional<Taps>& down, const Taps& across, bool takes_largest)
      : kernels_(&planner.kernels()),
        kernel_(takes_largest ? take_largest : kernels_->interpolate),
        input_(planner.dense_input(0).address),
        down_(down),
        across_(across),
        lines_(split_at(planner.extents(), axis).outer),
        pixel_(split_at(planner.extents(), axis).inner),
        by_lanes_(!takes_largest && pixel_ < kernels_->lanes && line_size() <= std::numeric_limits<int32_t>::max()),
        strip_(ceil_div(across.count, ceil_div(across.count * pixel_ * (by_lanes_ ? across.each : 1), kStripFloats))),
        epilogue_(planner, {}) {
    if (planner.input(0).size() == 0) fail("an empty tensor can't be resized to one that isn't");
    if (axis == planner.node().rank() - 2) transposed_ = planner.reorder_result(true);
    if (transposed_) line_offsets_ = transposed_->batch_offsets(std::span(planner.extents()).first(axis));
  }

  [[nodiscard]] int64_t scratch_bytes() const { return carve(nullptr).bytes; }

  void operator()(const Frame& frame) const {
    const int64_t items = ceil_div(across_.count, strip_) * lines_;
    frame.parallel_ranges(items, strip_ * pixel_ * across_.each, [&](int64_t first, int64_t end, std::byte* scratch) {
      while (first < end) {
        const int64_t count = std::min(lines_ - first % lines_, end - first);
        run_strip(frame, first / lines_ * strip_, first % lines_, count, carve(scratch));
        first += count;
      }
    });
  }

 private:
  static constexpr int64_t kStripFloats = 4096;

  /// One thread's.
  struct Memory {
    std::byte *epilogue, *lane_table;
    float* blend;
    std::byte* strip;
    int64_t bytes;
  };

  [[nodiscard]] Memory carve(std::byte* scratch) const {
    Carver carver(scratch);
    return {carver.take<std::byte>(epilogue_.scratch_bytes()),
            carver.take<std::byte>(by_lanes_ ? lane_table_bytes(strip_ * pixel_, across_.each, kernels_->lanes) : 0),
            carver.take(down_ ? line_size() : 0),
            reinterpret_cast<std::byte*>(carver.take(transposed_ ? strip_ * pixel_ : 0)), carver.bytes()};
  }

  [[nodiscard]] int64_t line_size() const { return across_.extent * pixel_; }

  void run_strip(const Frame& frame, int64_t x, int64_t first_line, int64_t lines, const Memory& memory) const {
    Interpolation job = across_.job(frame, x, std::min(strip_, across_.count - x), pixel_);
    LaneInterpolation lanes{};
    if (by_lanes_) lanes = make_lane_table(job, line_size(), kernels_->lanes, memory.lane_table);
    const auto [left, right] = std::ranges::minmax(std::span(job.positions, job.count * job.taps));

    Frame finishing = frame;
    for (int64_t line = first_line; line < first_line + lines; ++line) {
      const int64_t start = (line * across_.count + x) * pixel_;
      if (transposed_) finishing.redirect(transposed_->address, memory.strip, start * byte_size(transposed_->type));
      lanes.input = job.input = source_line(frame, line, left, right + 1, memory.blend);
      lanes.output = job.output = epilogue_.result(finishing, 0, start);
      if (line + 1 < first_line + lines) {
        lanes.upcoming = last_input_line(frame, line + 1) + left * pixel_;
        lanes.upcoming_size = (right + 1 - left) * pixel_;
      }
      by_lanes_ ? kernels_->interpolate_lanes(lanes) : kernel_(job);
      epilogue_.complete_run(finishing, start, job.count * pixel_, memory.epilogue);
      if (transposed_) copy_out(frame, job, line, x);
    }
  }

  /// Of those that a line of the result needs, the one that is least likely to be in the cache.
  const float* last_input_line(const Frame& frame, int64_t line) const {
    if (down_)
      line =
          line / down_->count * down_->extent + down_->job(frame, line % down_->count, 1, 0).positions[down_->each - 1];
    return frame.at<float>(input_) + line * line_size();
  }

  /// Only pixels [first, end) of it need to be there.
  const float* source_line(const Frame& frame, int64_t line, int64_t first, int64_t end, float* blend) const {
    if (!down_) return frame.at<float>(input_) + line * line_size();

    Interpolation job = down_->job(frame, line % down_->count, 1, (end - first) * pixel_);
    job.input = frame.at<float>(input_) + line / down_->count * down_->extent * line_size() + first * pixel_;
    job.stride = line_size();
    job.output = blend + first * pixel_;
    kernel_(job);
    return blend;
  }

  void copy_out(const Frame& frame, const Interpolation& job, int64_t line, int64_t x) const {
    const int64_t pixel_stride = transposed_->strides.end()[-2];
    float* to = frame.at<float>(transposed_->address) + line_offsets_[line] + x * pixel_stride;
    kernels_->copy(sizeof(float))({reinterpret_cast<std::byte*>(job.output), 1, pixel_,
                                   reinterpret_cast<std::byte*>(to), transposed_->strides.back(), pixel_stride, pixel_,
                                   job.count});
  }

  const Kernels* kernels_;
  void (*kernel_)(const Interpolation&);
  Address input_;
  std::optional<Taps> down_;
  Taps across_;
  int64_t lines_, pixel_;  // of the result, and in floats
  bool by_lanes_;          // since a pixel would fill little of a vector
  int64_t strip_;          // in pixels
  Epilogue epilogue_;
  std::optional<View> transposed_;  // the result, if it is wanted as planes
  Extents line_offsets_;
};

void add_interpolation(Planner& planner, int axis, const std::optional<Taps>& down, size_t across, bool takes_largest) {
  const InterpolationStep step(planner, axis, down, {planner, across, planner.input(0).extents[axis]}, takes_largest);
  planner.add_step(step, step.scratch_bytes());
}

}  // namespace

void plan(Planner& planner, const prim::Interpolate& interpolate) {
  add_interpolation(planner, interpolate.axis, std::nullopt, 1, interpolate.takes_largest);
}

void plan(Planner& planner, const Resample& resample) {
  add_interpolation(planner, resample.axis + 1, Taps(planner, 1, planner.input(0).extents[resample.axis]), 3, false);
}

prim::Value select_resample(const prim::Value& node, const Readers& readers) {
  const prim::Value& source = node->input();
  const auto* second = node->as<prim::Interpolate>();
  const auto* first = source->as<prim::Interpolate>();
  if (first == nullptr || !readers.only_one(source) || !source->epilogue().expression.empty()) return nullptr;
  if (std::abs(first->axis - second->axis) != 1 || first->takes_largest || second->takes_largest) return nullptr;
  const auto [down, across] = first->axis < second->axis ? std::pair(source, node) : std::pair(node, source);
  return replace(node, Resample{std::min(first->axis, second->axis)},
                 {source->input(), down->input(1), down->input(2), across->input(1), across->input(2)});
}

}  // namespace weft::cpu
