#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/float16.h"

namespace weft {

enum class DataType : uint8_t { kFloat32, kFloat16, kInt32, kUint32, kInt64, kUint64, kInt8, kUint8, kInt4, kUint4 };

/// The types in the WebNN specification.
inline constexpr std::array kDataTypes = {DataType::kFloat32, DataType::kFloat16, DataType::kInt32, DataType::kUint32,
                                          DataType::kInt64,   DataType::kUint64,  DataType::kInt8,  DataType::kUint8};

/// Extensions for quantized data. Two elements share a byte, low nibble first, over the flattened tensor.
inline constexpr std::array kPackedTypes = {DataType::kInt4, DataType::kUint4};

constexpr bool is_packed(DataType type) { return type == DataType::kInt4 || type == DataType::kUint4; }

/// The 8-bit type that holds one element of a packed type, or any other type itself.
constexpr DataType unpacked(DataType type) {
  if (!is_packed(type)) return type;
  return type == DataType::kInt4 ? DataType::kInt8 : DataType::kUint8;
}

/// Calls `function` with a zero of the C++ type that holds one element of `type`.
template <typename Function>
constexpr auto with_type(DataType type, Function function) {
  switch (type) {
    case DataType::kFloat32: return function(float{});
    case DataType::kFloat16: return function(Float16{});
    case DataType::kInt32: return function(int32_t{});
    case DataType::kUint32: return function(uint32_t{});
    case DataType::kInt64: return function(int64_t{});
    case DataType::kUint64: return function(uint64_t{});
    case DataType::kInt4:
    case DataType::kInt8: return function(int8_t{});
    case DataType::kUint4:
    case DataType::kUint8: break;
  }
  return function(uint8_t{});
}

/// Of one element on its own.
constexpr int64_t byte_size(DataType type) {
  return with_type(type, [](auto zero) -> int64_t { return sizeof zero; });
}

constexpr bool is_float(DataType type) { return type == DataType::kFloat32 || type == DataType::kFloat16; }

/// WebNN's spelling, which is NumPy's too for the types that it has.
constexpr std::string_view to_string(DataType type) {
  constexpr std::array kNames = {"float32", "float16", "int32", "uint32", "int64",
                                 "uint64",  "int8",    "uint8", "int4",   "uint4"};
  return kNames[static_cast<size_t>(type)];
}

}  // namespace weft
