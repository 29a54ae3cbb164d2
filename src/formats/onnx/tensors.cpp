#include "formats/onnx/tensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <system_error>
#include <vector>

#include "core/error.h"

namespace weft::onnx {
namespace {

namespace fs = std::filesystem;
using Bytes = std::span<const std::byte>;

static_assert(std::endian::native == std::endian::little, "raw_data is little-endian");

/// Indexed by TensorProto.DataType.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"undefined",      "float32",    "uint8",          "int8",       "uint16",    "int16",
     "int32",          "int64",      "string",         "bool",       "float16",   "double",
     "uint32",         "uint64",     "complex64",      "complex128", "bfloat16",  "float8e4m3fn",
     "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",      "float4e2m1",
     "float8e8m0",     "uint2",      "int2",           "float6e2m3", "float6e3m2"});

Tensor from_bytes(DataType type, const Extents& extents, Bytes bytes, const SharedFile& file) {
  if (const int64_t needed = byte_size(type, extents); std::ssize(bytes) != needed) {
    fail(ErrorCode::kInvalidFile, "it has {} bytes of data, but {}{} takes {}", bytes.size(), type, extents, needed);
  }
  // Small tensors are the ones that importers and passes compute with, and they share their pages with others.
  constexpr size_t kLarge = 16384;
  const Tensor tensor = Tensor::in_file(type, extents, file, bytes.data());
  return bytes.size() < kLarge ? tensor.loaded() : tensor;
}

/// Each item holds an element in its low bytes, float16's bit pattern included.
template <typename T>
Tensor from_items(DataType type, const Extents& extents, const std::vector<T>& items) {
  const int64_t width = byte_size(type);
  if (const int64_t needed = byte_size(type, extents) / width; std::ssize(items) != needed) {
    fail(ErrorCode::kInvalidFile, "it has {} values, but {}{} takes {}", items.size(), type, extents, needed);
  }
  Tensor tensor(type, extents);
  for (int64_t i = 0; i < tensor.size(); ++i) std::memcpy(tensor.data() + (i * width), &items[i], width);
  return tensor;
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

fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::canonical(path, error);
  if (error) fail(ErrorCode::kInvalidFile, "cannot read the file: {}", error.message());
  return resolved;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

ElementType element_type(int64_t code) {
  const std::string name =
      code >= 0 && code < std::ssize(kTypeNames) ? std::string(kTypeNames[code]) : text("{}", code);
  if (name == "bool") return {.storage = DataType::kUint8, .is_bool = true};
  for (const DataType type : kDataTypes) {
    if (to_string(type) == name) return {.storage = type};
  }
  fail(ErrorCode::kNotSupported, "the data type {} is not supported; those that are: {}, bool", name, join(kDataTypes));
}

Tensor TensorReader::read(const TensorProto& proto) {
  const DataType type = element_type(proto.data_type).storage;
  if (proto.external) return read_external(proto, type);
  if (proto.raw_data) return from_bytes(type, proto.dims, std::as_bytes(std::span(*proto.raw_data)), model_file_);
  Tensor tensor = type == DataType::kFloat32 ? from_items(type, proto.dims, proto.float_data())
                                             : from_items(type, proto.dims, proto.integer_data());
  model_file_->release(std::as_bytes(std::span(proto.encoded)));
  return tensor;
}

Tensor TensorReader::read_external(const TensorProto& proto, DataType type) {
  const TensorProto::External& external = proto.external.value();
  try {
    const SharedFile& file = external_file(external.location);
    const size_t size = file->bytes().size();
    const size_t offset = parse_byte_count("offset", external.offset.value_or("0"));
    const size_t length = external.length ? parse_byte_count("length", *external.length) : byte_size(type, proto.dims);
    if (offset > size || length > size - offset) {
      fail(ErrorCode::kInvalidFile, "the file looks truncated: it has {} bytes, but the tensor takes {} from offset {}",
           size, length, offset);
    }
    return from_bytes(type, proto.dims, file->bytes().subspan(offset, length), file);
  } catch (const Error& error) {
    throw error.within(text("external data {}", quote(external.location)));
  }
}

const SharedFile& TensorReader::external_file(std::string_view location) {
  if (const auto open = external_files_.find(location); open != external_files_.end()) return open->second;
  const auto refuse = [] { fail(ErrorCode::kInvalidFile, "the file must be inside the model's folder"); };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") refuse();

  // In Hugging Face's cache the model and its data are both links into one folder of blobs. So a link may lead to the
  // folder where the model really is, but nowhere else.
  const fs::path folder = resolve(fs::path(".") / model_path_.parent_path());
  const fs::path file = resolve(folder / relative);
  if (!is_inside(file, folder) && !is_inside(file, resolve(model_path_).parent_path())) refuse();
  return external_files_.emplace(location, std::make_shared<MappedFile>(file)).first->second;
}

}  // namespace weft::onnx
