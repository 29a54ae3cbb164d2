#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/float16.h"

namespace weft {

enum class DataType : uint8_t { kFloat32, kFloat16, kInt32, kUint32, kInt64, kUint64, kInt8, kUint8 };

inline constexpr std::array kDataTypes = {DataType::kFloat32, DataType::kFloat16, DataType::kInt32, DataType::kUint32,
                                          DataType::kInt64,   DataType::kUint64,  DataType::kInt8,  DataType::kUint8};

/// Calls `function` with a zero of the C++ type that stores `type`.
template <typename Function>
constexpr auto with_type(DataType type, Function function) {
  switch (type) {
    case DataType::kFloat32: return function(float{});
    case DataType::kFloat16: return function(Float16{});
    case DataType::kInt32: return function(int32_t{});
    case DataType::kUint32: return function(uint32_t{});
    case DataType::kInt64: return function(int64_t{});
    case DataType::kUint64: return function(uint64_t{});
    case DataType::kInt8: return function(int8_t{});
    case DataType::kUint8: break;
  }
  return function(uint8_t{});
}

constexpr int64_t byte_size(DataType type) {
  return with_type(type, [](auto zero) -> int64_t { return sizeof zero; });
}

constexpr bool is_float(DataType type) { return type == DataType::kFloat32 || type == DataType::kFloat16; }

/// WebNN's spelling, which is NumPy's too.
constexpr std::string_view to_string(DataType type) {
  constexpr std::array kNames = {"float32", "float16", "int32", "uint32", "int64", "uint64", "int8", "uint8"};
  return kNames[static_cast<size_t>(type)];
}

}  // namespace weft
