#include "core/tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/system.h"

namespace weft {
namespace {

/// Marks the memory itself as being in a file, so that every tensor over it knows.
struct FileHold {
  std::shared_ptr<const MappedFile> file;
  void operator()(std::byte* /*memory*/) const {}
};

constexpr std::byte kNibble{0xF};

int nibble_shift(int64_t index) { return index % 2 == 0 ? 0 : 4; }

}  // namespace

Tensor::Tensor(DataType type, Extents extents) : Tensor(type, std::move(extents), nullptr) {
  memory_ = allocate(byte_size());
  if (is_packed(type) && size_ % 2 != 0) data()[size_ / 2] = {};  // no element sets the last nibble
}

Tensor::Tensor(DataType type, Extents extents, std::shared_ptr<std::byte> memory)
    : type_(type),
      extents_(std::move(extents)),
      byte_size_(weft::byte_size(type, extents_)),
      size_(element_count(extents_)),
      memory_(std::move(memory)) {}

Tensor Tensor::borrow(DataType type, Extents extents, const void* memory) {
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(memory));
  return {type, std::move(extents), std::shared_ptr<std::byte>(std::shared_ptr<void>(), bytes)};
}

Tensor Tensor::in_file(DataType type, Extents extents, std::shared_ptr<const MappedFile> file, const std::byte* start) {
  return {type, std::move(extents), {const_cast<std::byte*>(start), FileHold{std::move(file)}}};
}

const MappedFile* Tensor::file() const {
  const auto* hold = std::get_deleter<FileHold>(memory_);
  return hold != nullptr ? hold->file.get() : nullptr;
}

void Tensor::read_into(std::byte* to, int64_t first, int64_t end) const {
  constexpr int64_t kPiece = int64_t{4} << 20;
  for (; first < end; first += kPiece) {
    const std::span<const std::byte> piece(data() + first, std::min(kPiece, end - first));
    std::copy_n(piece.data(), piece.size(), to + first);
    if (is_in_file()) file()->release(piece);
  }
}

void Tensor::release_pages() const {
  if (is_in_file()) file()->release({data(), static_cast<size_t>(byte_size())});
}

Tensor Tensor::loaded() const {
  if (!is_in_file()) return *this;
  Tensor copy(type_, extents_);
  read_into(copy.data(), 0, byte_size());
  return copy;
}

Tensor Tensor::of(DataType type, Extents extents, std::span<const Number> values) {
  Tensor tensor(type, std::move(extents));
  ensure(tensor.size() == std::ssize(values), "a tensor is given one value for each element");
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, values[i]);
  return tensor;
}

Tensor Tensor::zeros(DataType type, const Extents& extents) {
  return {type, extents, allocate_zeros(weft::byte_size(type, extents))};
}

Number Tensor::at(int64_t index) const {
  if (is_packed(type_)) {
    const int bits = std::to_integer<int>((data()[index / 2] >> nibble_shift(index)) & kNibble);
    return type_ == DataType::kInt4 && bits >= 8 ? bits - 16 : bits;
  }
  return with_type(type_, [&]<typename T>(T) {
    T value;
    std::memcpy(&value, data() + index * sizeof value, sizeof value);
    return Number(value);
  });
}

void Tensor::set(int64_t index, Number value) {
  if (is_packed(type_)) {
    const std::byte bits = static_cast<std::byte>(value.rounded_to(type_).as<int8_t>()) & kNibble;
    std::byte& pair = data()[index / 2];
    pair = (pair & ~(kNibble << nibble_shift(index))) | (bits << nibble_shift(index));
    return;
  }
  with_type(type_, [&]<typename T>(T) { elements<T>()[index] = value.as<T>(); });
}

}  // namespace weft
