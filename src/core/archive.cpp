#include "core/archive.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/system.h"

namespace weft {

bool ArchiveWriter::write_pointer(const void* object) {
  if (object == nullptr) {
    write(uint32_t{0});
    return false;
  }
  const auto [entry, is_new] = numbers_.try_emplace(object, numbers_.size() + 1);
  write(entry->second);
  return is_new;
}

void ArchiveWriter::write_contents(const Tensor& tensor) {
  if (tensor.byte_size() == 0) return;
  const auto [entry, is_new] = offsets_.try_emplace({tensor.data(), tensor.byte_size()}, content_bytes_);
  write(entry->second);
  if (!is_new) return;
  contents_.emplace_back(tensor.data(), tensor.byte_size());
  content_bytes_ += round_up(tensor.byte_size(), kAlignment);
}

void ArchiveReader::expect(bool is_sound) {
  if (!is_sound) fail(ErrorCode::kInvalidFile, "it is damaged");
}

void ArchiveReader::read_bytes(void* bytes, size_t count) {
  expect(count <= description_.size());
  std::copy_n(description_.data(), count, static_cast<std::byte*>(bytes));
  description_ = description_.subspan(count);
}

size_t ArchiveReader::read_count() {
  const auto count = read<size_t>();
  expect(count <= description_.size());
  return count;
}

std::shared_ptr<std::byte> ArchiveReader::read_contents(int64_t bytes) {
  if (bytes == 0) return allocate(0);
  const auto offset = read<int64_t>();
  expect(offset >= 0 && offset <= content_bytes_ && bytes <= std::ssize(all_contents_) - offset);
  const std::span<const std::byte> contents = all_contents_.subspan(offset, bytes);
  if (offset == content_bytes_) {
    contents_.push_back(contents);
    content_bytes_ += round_up(bytes, kAlignment);
  }
  return {owner_, const_cast<std::byte*>(contents.data())};
}

void Codec<std::string>::write(ArchiveWriter& to, const std::string& from) {
  to.write(from.size());
  to.write_bytes(from.data(), from.size());
}

std::string Codec<std::string>::read(ArchiveReader& from) {
  std::string text(from.read_count(), '\0');
  from.read_bytes(text.data(), text.size());
  return text;
}

void Codec<Number>::write(ArchiveWriter& to, const Number& from) { to.write(from.value_); }

Number Codec<Number>::read(ArchiveReader& from) {
  return std::visit([](auto value) { return Number(value); }, from.read<decltype(Number::value_)>());
}

void Codec<Tensor>::write(ArchiveWriter& to, const Tensor& from) {
  to.write(from.type(), from.extents());
  to.write_contents(from);
}

Tensor Codec<Tensor>::read(ArchiveReader& from) {
  const auto type = from.read<DataType>();
  const auto extents = from.read<Extents>();
  return {type, extents, from.read_contents(byte_size(type, extents))};
}

}  // namespace weft
