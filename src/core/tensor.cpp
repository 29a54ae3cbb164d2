#include "core/tensor.h"

#include <utility>

#include "core/error.h"
#include "core/system.h"

namespace weft {

Tensor::Tensor(DataType type, Extents extents) : Tensor(type, std::move(extents), nullptr) {
  memory_ = allocate(byte_size());
}

Tensor::Tensor(DataType type, Extents extents, std::shared_ptr<std::byte> memory)
    : type_(type),
      extents_(std::move(extents)),
      size_(weft::byte_size(type, extents_) / weft::byte_size(type)),
      memory_(std::move(memory)) {}

Tensor Tensor::borrow(DataType type, Extents extents, const void* memory) {
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(memory));
  return {type, std::move(extents), std::shared_ptr<std::byte>(std::shared_ptr<void>(), bytes)};
}

Tensor Tensor::of(DataType type, Extents extents, std::span<const Number> values) {
  Tensor tensor(type, std::move(extents));
  ensure(tensor.size() == std::ssize(values), "a tensor is given one value for each element");
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, values[i]);
  return tensor;
}

Number Tensor::at(int64_t index) const {
  return with_type(type_, [&]<typename T>(T) { return Number(elements<T>()[index]); });
}

void Tensor::set(int64_t index, Number value) {
  with_type(type_, [&]<typename T>(T) { elements<T>()[index] = value.as<T>(); });
}

}  // namespace weft
