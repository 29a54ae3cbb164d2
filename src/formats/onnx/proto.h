// The parts of onnx.proto that the importer reads. Every view points into the encoded bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/shape.h"

namespace weft::onnx {

struct SparseLayout;

struct TensorProto {
  /// Where the values are, if they are in another file. The numbers are in decimal.
  struct External {
    std::string_view location;
    std::optional<std::string_view> offset, length;
  };

  std::string_view name;
  int64_t data_type = 0;
  Extents dims;
  std::optional<std::string_view> raw_data;
  std::optional<External> external;
  /// For a SparseTensorProto, whose list of values is this tensor.
  std::shared_ptr<const SparseLayout> sparse;
  std::string_view encoded;  ///< The whole message. The typed fields are decoded on demand, one tensor at a time.

  [[nodiscard]] std::vector<float> float_data() const;
  [[nodiscard]] std::vector<double> double_data() const;
  /// Whichever of int32_data, int64_data and uint64_data is set.
  [[nodiscard]] Extents integer_data() const;
};

struct SparseLayout {
  TensorProto indices;
  Extents dims;
};

struct GraphProto;
using Subgraph = std::shared_ptr<const GraphProto>;

struct AttributeProto {
  std::string_view name;
  /// std::monostate stands for the kinds that no converter reads.
  std::variant<std::monostate, float, int64_t, std::string_view, TensorProto, Subgraph, std::vector<float>, Extents,
               std::vector<std::string_view>>
      value;
  std::string_view reference{};  ///< Within a function: the call's attribute that gives the value.
};

struct NodeProto {
  std::string_view name, op_type, domain, overload;
  std::vector<std::string_view> inputs, outputs;  ///< An empty name marks one that is left out.
  std::vector<AttributeProto> attributes;
};

struct ValueInfoProto {
  struct Dimension {
    std::optional<int64_t> value;
    std::string_view param;
  };

  std::string_view name;
  bool is_tensor = false;
  int64_t elem_type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueInfoProto> inputs, outputs;
};

struct FunctionProto {
  std::string_view name, domain, overload;
  std::optional<int64_t> opset;  ///< Of the standard operators.
  std::vector<std::string_view> inputs, outputs;
  std::vector<AttributeProto> defaults;
  std::vector<NodeProto> nodes;
};

struct ModelProto {
  std::optional<int64_t> opset;  ///< Of the standard operators.
  GraphProto graph;
  std::vector<FunctionProto> functions;
};

inline bool is_standard_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

/// Throws if subgraphs and calls of functions are nested too deep at `depth`.
void check_nesting(int depth);

/// If `bytes` are not a model, the error says what they look like.
ModelProto parse_model(std::string_view bytes);
TensorProto parse_lone_tensor(std::string_view bytes);

}  // namespace weft::onnx
