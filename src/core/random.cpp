#include "core/random.h"

#include <bit>
#include <random>

namespace weft {
namespace {

// Drawn each time, so that the children of a fork don't repeat one another.
uint64_t fresh_seed() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

RandomDraw::RandomDraw(std::optional<double> seed, uint64_t run)
    : key_(output(output(seed ? std::bit_cast<uint64_t>(*seed) : fresh_seed(), 0), run)) {}

}  // namespace weft
