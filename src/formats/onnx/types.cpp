#include "formats/onnx/types.h"

#include <array>
#include <string>
#include <utility>

#include "core/error.h"

namespace weft::onnx {
namespace {

/// Indexed by TensorProto.DataType.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"undefined",      "float32",    "uint8",          "int8",       "uint16",    "int16",
     "int32",          "int64",      "string",         "bool",       "float16",   "double",
     "uint32",         "uint64",     "complex64",      "complex128", "bfloat16",  "float8e4m3fn",
     "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",      "float4e2m1",
     "float8e8m0",     "uint2",      "int2",           "float6e2m3", "float6e3m2"});

constexpr auto kEmulations = std::to_array<std::pair<Emulated, DataType>>({{Emulated::kBfloat16, DataType::kFloat32},
                                                                           {Emulated::kDouble, DataType::kFloat32},
                                                                           {Emulated::kInt16, DataType::kInt32},
                                                                           {Emulated::kUint16, DataType::kUint32}});

std::string type_name(int64_t code) {
  return code >= 0 && code < std::ssize(kTypeNames) ? std::string(kTypeNames[code]) : text("{}", code);
}

}  // namespace

std::string_view to_string(Emulated type) {
  constexpr std::array kNames = {"none", "bfloat16", "double", "int16", "uint16"};
  return kNames[static_cast<size_t>(type)];
}

ElementType element_type(int64_t code) {
  const std::string name = type_name(code);
  if (name == "bool") return {.storage = DataType::kUint8, .is_bool = true};
  for (const DataType type : kDataTypes) {
    if (to_string(type) == name) return {.storage = type};
  }
  for (const DataType type : kPackedTypes) {
    if (to_string(type) == name) return {.storage = type};
  }
  fail(ErrorCode::kNotSupported, "the data type {} is not supported here; those that are: {}, {}, bool", name,
       join(kDataTypes), join(kPackedTypes));
}

InnerType inner_type(int64_t code) {
  for (const auto& [emulated, storage] : kEmulations) {
    if (to_string(emulated) == type_name(code)) return {{storage}, emulated};
  }
  return {element_type(code)};
}

}  // namespace weft::onnx
