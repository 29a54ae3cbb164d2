#pragma once

#include <functional>
#include <vector>

#include "backends/cpu/plan.h"
#include "backends/cpu/slide.h"

namespace weft::cpu {

/// A step that can also compute just some lines of its images, on one thread. Lines are counted through the whole
/// batch.
struct Layer {
  /// It reads its input through Frame::line.
  std::function<void(const Frame&, int64_t first_line, int64_t end_line, std::byte* scratch)> run{};
  Address input, output{};
  Slide down;
  int64_t images, line_pixels, line_bytes;  ///< Of the output.
  int64_t weight_bytes;
  int64_t scratch_bytes = 0;

  [[nodiscard]] int64_t output_bytes() const { return images * down.output * line_bytes; }
};

/// Layers that each feed only the next, run together so that what passes between them never leaves the cache.
///
/// Each thread takes a range of the last layer's lines and pulls it through all the layers, a band at a time, with no
/// barrier in between. An intermediate result is only a ring of a few lines in the thread's scratch memory. Lines under
/// two threads' windows are computed by both.
class Chain {
 public:
  Chain(std::vector<Layer> layers, const Machine& machine);

  /// Whether a layer that reads the last of `layers` through `down` is better off in a chain with them.
  static bool gains_from(const std::vector<Layer>& layers, const Slide& down, int64_t weight_bytes,
                         const Machine& machine);

  [[nodiscard]] int64_t scratch_bytes() const { return scratch_bytes_; }
  void operator()(const Frame& frame) const;

 private:
  struct Ring {
    int64_t offset, lines;
  };
  class Run;

  /// Sizes the rings for bands of this many lines, and returns the bytes that they take.
  int64_t lay_out(int64_t band);

  std::vector<Layer> layers_;
  std::vector<Ring> rings_;  // after each layer but the last
  int64_t band_ = 1, tasks_ = 1, ring_bytes_ = 0, scratch_bytes_ = 0;
};

}  // namespace weft::cpu
