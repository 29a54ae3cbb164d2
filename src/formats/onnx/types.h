// ONNX's element types, in terms of WebNN's.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/data_type.h"

namespace weft::onnx {

struct ElementType {
  DataType storage;
  bool is_bool = false;  ///< WebNN has no bool: it is uint8, holding 0 or 1.
};

/// Types that WebNN lacks, and that exist only inside a graph: the floats as float32, the integers with 32 bits.
enum class Emulated : uint8_t { kNone, kBfloat16, kDouble, kInt16, kUint16 };

constexpr bool is_integer(Emulated type) { return type == Emulated::kInt16 || type == Emulated::kUint16; }
std::string_view to_string(Emulated type);

struct InnerType : ElementType {
  Emulated emulates = Emulated::kNone;
};

// These take a TensorProto.DataType.

/// Refuses the types that WebNN lacks.
ElementType element_type(int64_t code);
/// For a constant or a cast, which may have an emulated type too.
InnerType inner_type(int64_t code);

}  // namespace weft::onnx
