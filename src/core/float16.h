#pragma once

#include <cstdint>

namespace weft {

/// IEEE binary16, for storage. Kernels convert in bulk; this is for single values.
class Float16 {
 public:
  Float16() = default;
  /// Rounds once, to nearest with ties to even.
  explicit Float16(double value);
  explicit operator double() const;

 private:
  uint16_t bits_;
};

}  // namespace weft
