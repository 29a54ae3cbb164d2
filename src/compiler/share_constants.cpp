#include "compiler/share_constants.h"

#include <cstring>

namespace weft {

std::vector<Tensor> SharedConstants::evaluate(const prim::Values& values) {
  std::vector<std::optional<Tensor>> twins;
  prim::Values fresh;
  for (const prim::Value& value : values) {
    if (!twins.emplace_back(find_twin(value))) fresh.push_back(value);
  }
  const std::vector<Tensor> computed = evaluate_(fresh);
  auto next = computed.begin();
  std::vector<Tensor> tensors;
  tensors.reserve(values.size());
  for (const std::optional<Tensor>& twin : twins) tensors.push_back(twin ? *twin : *next++);

  constexpr int64_t kWorthSharing = 16384;  // bytes
  for (const Tensor& tensor : computed) {
    if (tensor.byte_size() >= kWorthSharing) known_.push_back(tensor);
  }
  return tensors;
}

/// Comparing contents needs no knowledge of how a back end prepares its weights.
std::optional<Tensor> SharedConstants::find_twin(const prim::Value& value) const {
  std::optional<Tensor> contents;
  for (const Tensor& known : known_) {
    if (known.descriptor() != value->descriptor()) continue;
    if (!contents) contents = evaluate_({value})[0];
    if (std::memcmp(known.data(), contents->data(), known.byte_size()) == 0) return known;
  }
  return std::nullopt;
}

}  // namespace weft
