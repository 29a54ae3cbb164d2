#include "formats/onnx/tensors.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "core/error.h"

namespace weft::onnx {
namespace {

namespace fs = std::filesystem;
using Bytes = std::span<const std::byte>;

static_assert(std::endian::native == std::endian::little, "raw_data is little-endian");

/// The bytes that the values take in raw_data.
int64_t encoded_size(const InnerType& type, const Extents& extents) {
  const int64_t size = byte_size(type.storage, extents);
  if (type.emulates == Emulated::kNone) return size;
  return type.emulates == Emulated::kDouble ? size * 2 : size / 2;
}

std::string describe_encoded(const InnerType& type, const Extents& extents) {
  return text("{}{}", type.emulates == Emulated::kNone ? to_string(type.storage) : to_string(type.emulates), extents);
}

/// Decodes each From in `bytes`, which may be unaligned, into an element of `tensor`.
template <typename From, typename Decode>
void decode_each(Bytes bytes, const Tensor& tensor, Decode decode) {
  const auto elements = tensor.elements<decltype(decode(From{}))>();
  for (size_t i = 0; i < elements.size(); ++i) {
    From value;
    std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
    elements[i] = decode(value);
  }
}

Tensor decoded(const InnerType& type, const Extents& extents, Bytes bytes) {
  const auto from_bfloat16 = [](uint32_t upper_half) { return std::bit_cast<float>(upper_half << 16U); };
  Tensor tensor(type.storage, extents);
  switch (type.emulates) {
    case Emulated::kNone: std::copy_n(bytes.data(), bytes.size(), tensor.data()); break;
    case Emulated::kBfloat16: decode_each<uint16_t>(bytes, tensor, from_bfloat16); break;
    case Emulated::kDouble: decode_each<double>(bytes, tensor, [](double x) { return static_cast<float>(x); }); break;
    case Emulated::kInt16: decode_each<int16_t>(bytes, tensor, [](int32_t x) { return x; }); break;
    case Emulated::kUint16: decode_each<uint16_t>(bytes, tensor, [](uint32_t x) { return x; }); break;
  }
  return tensor;
}

/// `file` holds the bytes, unless it is null.
Tensor from_bytes(const InnerType& type, const Extents& extents, Bytes bytes, const SharedFile& file) {
  if (const int64_t needed = encoded_size(type, extents); std::ssize(bytes) != needed) {
    fail(ErrorCode::kInvalidFile, "it has {} bytes of data, but {} takes {}", bytes.size(),
         describe_encoded(type, extents), needed);
  }
  if (type.emulates == Emulated::kNone) return stored_tensor(type.storage, extents, bytes, file);
  Tensor tensor = decoded(type, extents, bytes);
  if (file) file->release(bytes);
  return tensor;
}

/// Each item holds in its low bytes what raw_data would: an element, a short float's bits, or two 4-bit elements.
template <typename List>
Tensor from_items(const InnerType& type, const Extents& extents, const List& items) {
  const int64_t width = encoded_size(type, {});
  if (const int64_t needed = encoded_size(type, extents) / width; std::ssize(items) != needed) {
    fail(ErrorCode::kInvalidFile, "it has {} values, but {} takes {}", items.size(), describe_encoded(type, extents),
         needed);
  }
  std::vector<std::byte> bytes(items.size() * width);
  for (size_t i = 0; i < items.size(); ++i) std::memcpy(&bytes[i * width], &items[i], width);
  return decoded(type, extents, bytes);
}

Tensor from_typed_field(const InnerType& type, const TensorProto& proto) {
  if (type.emulates == Emulated::kDouble) return from_items(type, proto.dims, proto.double_data());
  const bool is_float32 = type.storage == DataType::kFloat32 && type.emulates == Emulated::kNone;
  return is_float32 ? from_items(type, proto.dims, proto.float_data())
                    : from_items(type, proto.dims, proto.integer_data());
}

/// Where value `i` of a sparse tensor belongs. `indices` has its flat position, or a row of coordinates.
int64_t dense_position(const Tensor& indices, int64_t i, const Extents& extents) {
  const Extents limits = indices.extents().size() == 1 ? Extents{element_count(extents)} : extents;
  int64_t position = 0;
  for (int64_t axis = 0; axis < std::ssize(limits); ++axis) {
    const auto index = indices.at((i * std::ssize(limits)) + axis).as<int64_t>();
    if (index < 0 || index >= limits[axis]) {
      fail(ErrorCode::kInvalidFile, "its sparse index {} is out of range for the shape {}", index, extents);
    }
    position = (position * limits[axis]) + index;
  }
  return position;
}

size_t parse_byte_count(std::string_view key, std::string_view digits) {
  size_t count = 0;
  const char* end = std::to_address(digits.end());
  if (const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, count);
      error != std::errc() || stop != end) {
    fail(ErrorCode::kInvalidFile, "the {} is {}, but must be a number of bytes", key, quote(digits));
  }
  return count;
}

}  // namespace

Tensor TensorReader::read(const TensorProto& proto) { return proto.sparse ? read_sparse(proto) : read_dense(proto); }

Tensor TensorReader::read_dense(const TensorProto& proto) {
  const InnerType type = inner_type(proto.data_type);
  if (proto.external) return read_external(proto, type);
  if (proto.raw_data) return from_bytes(type, proto.dims, std::as_bytes(std::span(*proto.raw_data)), model_file_);
  Tensor tensor = from_typed_field(type, proto);
  if (model_file_ && !proto.encoded.empty()) model_file_->release(std::as_bytes(std::span(proto.encoded)));
  return tensor;
}

Tensor TensorReader::read_sparse(const TensorProto& proto) {
  const Tensor values = read_dense(proto).loaded();
  const Extents& extents = proto.sparse->dims;
  Tensor dense = Tensor::zeros(values.type(), extents);
  if (values.size() == 0) return dense;
  const Tensor indices = read_dense(proto.sparse->indices).loaded();
  if (indices.extents() != Extents{values.size()} && indices.extents() != Extents{values.size(), std::ssize(extents)}) {
    fail(ErrorCode::kInvalidFile, "its sparse indices have the shape {}, which doesn't fit {} values in {}",
         indices.extents(), values.size(), extents);
  }
  for (int64_t i = 0; i < values.size(); ++i) dense.set(dense_position(indices, i, extents), values.at(i));
  return dense;
}

Tensor TensorReader::read_external(const TensorProto& proto, const InnerType& type) {
  const TensorProto::External& external = proto.external.value();
  return within(text("external data {}", quote(external.location)), [&] {
    const SharedFile file = external_file(external.location);
    if (!file) {
      if (options_.missing_weights != nullptr) options_.missing_weights->emplace_back(proto.name);
      return Tensor::zeros(type.storage, proto.dims);
    }
    const size_t size = file->bytes().size();
    const size_t offset = parse_byte_count("offset", external.offset.value_or("0"));
    const size_t length =
        external.length ? parse_byte_count("length", *external.length) : encoded_size(type, proto.dims);
    if (offset > size || length > size - offset) {
      fail(ErrorCode::kInvalidFile, "the file looks truncated: it has {} bytes, but the tensor takes {} from offset {}",
           size, length, offset);
    }
    return from_bytes(type, proto.dims, file->bytes().subspan(offset, length), file);
  });
}

SharedFile TensorReader::external_file(std::string_view location) {
  if (!model_file_) {
    if (options_.allow_missing_weights) return nullptr;
    fail(ErrorCode::kNotSupported, "a model in memory has no folder to read it from; load the model from its path");
  }
  if (const auto open = external_files_.find(location); open != external_files_.end()) return open->second;
  const fs::path path = model_path_.parent_path() / location;
  options_.consults(path);
  if (std::error_code error; options_.allow_missing_weights && !fs::exists(path, error)) return nullptr;
  return external_files_.emplace(location, open_beside(model_path_, location)).first->second;
}

}  // namespace weft::onnx
