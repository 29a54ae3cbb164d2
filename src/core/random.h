#pragma once

#include <cstdint>
#include <optional>

namespace weft {

/// Random numbers that depend only on a seed, a run and their position, so that any thread can compute any of them.
class RandomDraw {
 public:
  /// `run` counts the earlier draws. Without a seed, the numbers differ from process to process and from draw to draw.
  RandomDraw(std::optional<double> seed, uint64_t run);

  /// Uniform over the multiples of 2^-24 in [0, 1).
  [[nodiscard]] float at(int64_t position) const {
    return static_cast<float>(static_cast<int32_t>(output(key_, position) >> 40)) * 0x1p-24F;
  }

 private:
  /// An output of the SplitMix64 generator that starts at `state`.
  static uint64_t output(uint64_t state, uint64_t position) {
    uint64_t bits = state + (position + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  uint64_t key_;
};

}  // namespace weft
