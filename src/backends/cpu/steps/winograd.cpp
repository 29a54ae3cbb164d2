#include "backends/cpu/steps/winograd.h"

#include <array>
#include <utility>

#include "backends/cpu/steps/convolution.h"
#include "backends/cpu/steps/epilogue.h"
#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/slices.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

constexpr int64_t kMaxSide = 4;

constexpr int64_t kSliceChannels = 64;

class WinogradStep {
 public:
  WinogradStep(Planner& planner, const prim::Window& window, int64_t side, std::optional<Address> transformed,
               bool narrowed)
      : kernels_(&planner.kernels()),
        side_(side),
        windows_(read_windows(planner, planner.dense_input(0), slides(planner, window)[0], slides(planner, window)[1],
                              planner.input(0).extents[3])),
        patches_(windows_),
        weights_(transformed),
        direct_weights_(planner.dense_input(1).address),
        epilogue_(planner, {.finishes = true, .has_stride = true}),
        panels_(*kernels_, packed_rows(whole_depth(windows_.channels, narrowed)), epilogue_.columns()),
        direct_panels_(*kernels_, kTaps * kTaps * windows_.channels, epilogue_.columns()) {
    for (Slide* slide : {&patches_.down, &patches_.across}) {
      *slide = {slide->input, ceil_div(slide->output, side), side + kTaps - 1, side, 1, slide->padding};
    }
    tiles_ = planner.extents()[0] * patches_.down.output * patches_.across.output;
    divide(planner.machine());
    if (narrowed) narrowed_bytes_ = narrowed_left_bytes(block_tiles_, windows_.channels);
  }

  [[nodiscard]] int64_t scratch_bytes() const { return carve(nullptr).bytes; }

  void operator()(const Frame& frame) const {
    frame.parallel(blocks_ * panel_groups_, [&](int64_t task, std::byte* scratch) {
      const int64_t first = tiles_ * (task / panel_groups_) / blocks_;
      const int64_t count = tiles_ * (task / panel_groups_ + 1) / blocks_ - first;
      const int64_t group = task % panel_groups_;
      const Memory memory = carve(scratch);
      Jobs jobs = transform_inputs(frame, first, count, memory);
      const int64_t end_panel = panels_.count() * (group + 1) / panel_groups_;
      for (int64_t panel = panels_.count() * group / panel_groups_; panel < end_panel; ++panel) {
        weights_ ? multiply(frame.at<float>(*weights_), jobs, panel)
                 : transform_and_multiply(frame, jobs, panel, memory.weights);
        for (int64_t done = 0; done < count;) {
          const int64_t run = std::min(count - done, patches_.across.output - (first + done) % patches_.across.output);
          write_tiles(frame, first + done, run, panel, memory.products + done * panels_.padded_columns(0),
                      memory.epilogue);
          done += run;
        }
      }
    });
  }

 private:
  using Jobs = std::array<PanelProduct, positions_of(kMaxSide)>;  // for each position

  /// One thread's.
  struct Memory {
    std::byte *epilogue, *narrowed;
    float* inputs;              // [slice][position][tile][channel]
    float *products, *weights;  // for each position
    const float **rows, **pixels;
    int64_t bytes;
  };

  [[nodiscard]] Memory carve(std::byte* scratch) const {
    Carver carver(scratch);
    const int64_t positions = positions_of(side_);
    return {carver.take<std::byte>(epilogue_.scratch_bytes()),
            carver.take<std::byte>(positions * narrowed_bytes_),
            carver.take(ceil_div(windows_.channels, slice_) * positions * input_stride_),
            carver.take(positions * product_stride_),
            carver.take(positions * weight_stride_),
            carver.take<const float*>(block_tiles_),
            carver.take<const float*>(positions * block_tiles_),
            carver.bytes()};
  }

  /// Returns the products to be made of them, less their weights.
  [[nodiscard]] Jobs transform_inputs(const Frame& frame, int64_t first, int64_t count, const Memory& memory) const {
    patches_(frame, first, count, memory.pixels);
    for (int64_t tile = 0; tile < count; ++tile) {
      float* row = memory.inputs + tile * row_stride_;
      memory.rows[tile] = row;
      for (int64_t channel = 0; channel < windows_.channels;
           channel += slice_, row += positions_of(side_) * input_stride_) {
        kernels_->winograd_input({side_, memory.pixels + tile, count, channel,
                                  std::min(slice_, windows_.channels - channel), row, input_stride_});
      }
    }
    Jobs jobs;
    for (int64_t position = 0; position < positions_of(side_); ++position) {
      jobs[position] = {.a = memory.rows,
                        .a_offset = position * input_stride_,
                        .rows = count,
                        .depth = windows_.channels,
                        .c = memory.products + position * product_stride_,
                        .c_stride = panels_.padded_columns(0)};
      if (narrowed_bytes_ > 0)
        narrow_left_side(*kernels_, jobs[position], memory.narrowed + position * narrowed_bytes_);
    }
    return jobs;
  }

  // A block's transformed inputs and products stay in the second-level cache, while all the weights stream past once
  // per block. Where the tiles are too few to divide, threads divide the weights, and each transforms the inputs for
  // itself.
  void divide(const Machine& machine) {
    constexpr int64_t kFewestTiles = 24;

    slice_ = weights_ ? windows_.channels : std::min(windows_.channels, kSliceChannels);
    row_stride_ = round_up(slice_, kLineFloats);
    const int64_t tile_bytes =
        positions_of(side_) * (windows_.channels + panels_.padded_columns(0)) * static_cast<int64_t>(sizeof(float));
    const int64_t fitting = std::clamp(machine.cache_bytes / 2 / tile_bytes, kFewestTiles, kMostTiles);
    blocks_ = std::max<int64_t>((tiles_ + fitting / 2) / fitting, 1);
    if (blocks_ < machine.threads && panels_.count() > 1) {
      panel_groups_ = std::min(ceil_div(machine.threads, blocks_), panels_.count());
    } else {
      blocks_ = std::min(round_up(blocks_, machine.threads), tiles_);
    }
    block_tiles_ = ceil_div(tiles_, blocks_);
    input_stride_ = spread(block_tiles_ * row_stride_);
    product_stride_ = spread(block_tiles_ * panels_.padded_columns(0));
    if (!weights_) weight_stride_ = spread(kSliceChannels * panels_.padded_columns(0));
  }

  void multiply(const float* transformed, Jobs& jobs, int64_t panel) const {
    const int64_t positions = positions_of(side_);
    const auto weights = [&](int64_t position, int64_t of_panel) {
      return transformed + position * panels_.size() + panels_.offset(of_panel);
    };
    for (int64_t position = 0; position < positions; ++position) {
      const int64_t next_panel = position + 1 < positions ? panel : (panel + 1) % panels_.count();
      PanelProduct& job = jobs[position];
      job.b = weights(position, panel);
      job.columns = panels_.columns(panel);
      job.upcoming = weights((position + 1) % positions, next_panel);
      job.upcoming_size = panels_.depth() * panels_.padded_columns(next_panel);
      kernels_->multiply(job);
    }
  }

  /// The direct weights are a quarter as many to fetch from memory, which about pays for transforming them.
  void transform_and_multiply(const Frame& frame, Jobs& jobs, int64_t panel, float* slice) const {
    const int64_t channels = windows_.channels;
    const int64_t width = panels_.padded_columns(panel);
    const int64_t tap_stride = channels * width;
    const int64_t pieces = positions_of(side_) / (kTaps * kTaps);  // in which each tap of the next slice is prefetched
    const float* filter = frame.at<float>(direct_weights_) + direct_panels_.offset(panel);
    for (int64_t first = 0; first < channels; first += kSliceChannels) {
      const int64_t depth = std::min(kSliceChannels, channels - first);
      kernels_->winograd_filter({side_, filter + first * width, tap_stride, depth * width, slice, weight_stride_});
      const float* next =
          first + depth < channels ? filter + (first + depth) * width : filter + kTaps * kTaps * tap_stride;
      for (int64_t position = 0; position < positions_of(side_); ++position) {
        PanelProduct& job = jobs[position];
        job.a_offset = (first / slice_ * positions_of(side_) + position) * input_stride_;
        job.depth = depth;
        job.b = slice + position * weight_stride_;
        job.columns = panels_.columns(panel);
        job.accumulates = first > 0;
        const int64_t tap = position / pieces;
        job.upcoming_size = tap < kTaps * kTaps ? slice_ * width / pieces : 0;
        job.upcoming = next + tap * tap_stride + position % pieces * job.upcoming_size;
        kernels_->multiply(job);
      }
    }
  }

  /// They lie side by side.
  void write_tiles(const Frame& frame, int64_t first, int64_t count, int64_t panel, const float* products,
                   std::byte* scratch) const {
    const int64_t height = windows_.down.output;
    const int64_t width = windows_.across.output;
    const int64_t tile_row = first / patches_.across.output;
    const int64_t x = first % patches_.across.output * side_;
    const int64_t y = tile_row % patches_.down.output * side_;
    const int64_t pixel = (tile_row / patches_.down.output * height + y) * width + x;
    const int64_t rows = std::min(side_, height - y);
    const int64_t pixels = std::min(count * side_, width - x);
    const int64_t column = panels_.first_column(panel);
    for (int64_t done = 0; done < pixels; done += side_, products += panels_.padded_columns(0)) {
      const int64_t columns = std::min(side_, pixels - done);
      const bool finite =
          kernels_->winograd_output({side_, products, product_stride_, panels_.columns(panel),
                                     epilogue_.result(frame, pixel + done, column), rows, width * epilogue_.stride(),
                                     columns, epilogue_.stride(), epilogue_.finish(frame, pixel + done, column)});
      for (int64_t row = 0; row < rows && !finite; ++row)
        sum_directly(frame, pixel + done + row * width, columns, panel);
    }
    for (int64_t row = 0; row < rows; ++row)
      epilogue_.complete(frame, pixel + row * width, pixels, column, panels_.columns(panel), scratch);
  }

  /// The transforms spread an infinity or a NaN over the whole tile, though only some of its windows hold it.
  void sum_directly(const Frame& frame, int64_t pixel, int64_t count, int64_t panel) const {
    std::array<const float*, kTaps * kTaps * kMaxSide> table;
    windows_(frame, pixel, count, table.data());
    const int64_t column = panels_.first_column(panel);
    kernels_->multiply({.a = table.data(),
                        .rows = count,
                        .segments = kTaps * kTaps,
                        .depth = windows_.channels,
                        .b = frame.at<float>(direct_weights_) + direct_panels_.offset(panel),
                        .columns = panels_.columns(panel),
                        .c = epilogue_.result(frame, pixel, column),
                        .c_stride = epilogue_.stride(),
                        .finish = epilogue_.finish(frame, pixel, column)});
  }

  const Kernels* kernels_;
  int64_t side_;
  WindowReader windows_;  // of each output pixel
  WindowReader patches_;  // of each tile
  std::optional<Address> weights_;
  Address direct_weights_;
  Epilogue epilogue_;
  Panels panels_, direct_panels_;
  int64_t tiles_ = 0, blocks_ = 1, block_tiles_ = 0, panel_groups_ = 1;
  int64_t slice_ = 0;  // channels that are multiplied at a time
  int64_t row_stride_ = 0, input_stride_ = 0, product_stride_ = 0, weight_stride_ = 0;
  int64_t narrowed_bytes_ = 0;  // for each position
};

}  // namespace

void add_winograd(Planner& planner, const prim::Window& window, int64_t side, std::optional<Address> transformed,
                  bool narrowed) {
  WinogradStep step(planner, window, side, transformed, narrowed);
  const int64_t scratch_bytes = step.scratch_bytes();
  planner.add_step(std::move(step), scratch_bytes);
}

void plan(Planner& planner, const WinogradConvolution& winograd) {
  add_winograd(planner, winograd.window, winograd.side, planner.dense_input(2).address, winograd.narrowed);
}

void plan(Planner& planner, const TransformFilter& transform) {
  const Panels direct(planner.kernels(), kTaps * kTaps * transform.channels, transform.columns);
  const Panels panels(planner.kernels(), transform.channels, transform.columns);
  planner.add_step([=, kernel = planner.kernels().winograd_filter, from = planner.dense_input(0).address,
                    to = planner.result().address](const Frame& frame) {
    frame.parallel(panels.count(), [&](int64_t panel, std::byte*) {
      const int64_t count = transform.channels * panels.padded_columns(panel);
      kernel({transform.side, frame.at<float>(from) + direct.offset(panel), count, count,
              frame.at<float>(to) + panels.offset(panel), panels.size()});
    });
  });
}

}  // namespace weft::cpu
