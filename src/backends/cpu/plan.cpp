#include "backends/cpu/plan.h"

namespace weft::cpu {

void Plan::locate(std::byte* arena, std::span<const std::byte* const> inputs, std::span<std::byte* const> outputs,
                  std::span<std::byte*> addresses) const {
  std::ranges::transform(buffers, addresses.begin(), [&](const Buffer& buffer) {
    using enum Buffer::Home;
    switch (buffer.home) {
      case kInput: return const_cast<std::byte*>(inputs[buffer.position]);
      case kOutput: return outputs[buffer.position];
      case kConstant: return constants[buffer.position].get();
      case kArena: break;
    }
    return arena + buffer.position;
  });
}

}  // namespace weft::cpu
