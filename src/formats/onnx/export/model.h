// An ONNX model on its way out, and its encoding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/shape.h"
#include "core/tensor.h"

namespace weft::onnx::exporter {

/// TensorProto.DataType.
enum class Element : uint8_t {
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kUint32 = 12,
  kUint64 = 13,
  kUint4 = 21,
  kInt4 = 22,
};

Element element_of(DataType type);
/// Bool is uint8.
DataType storage_of(Element element);

/// An index into Model::names. The first is the empty name, which stands for an input that is left out.
using ValueId = size_t;

struct Body;
using AttributeValue = std::variant<int64_t, double, std::string, Axes, Extents, std::vector<double>,
                                    std::vector<std::string>, std::shared_ptr<const Body>>;
using Attributes = std::vector<std::pair<std::string_view, AttributeValue>>;

struct Node {
  std::string op;
  std::vector<ValueId> inputs, outputs;
  Attributes attributes;
  std::string name{};
};

struct Type {
  Element element;
  Shape shape;
};

inline Type type_of(const Descriptor& descriptor) { return {element_of(descriptor.type), descriptor.shape}; }

struct Declaration {
  ValueId value;
  Type type;
};

/// The main graph, or one in an attribute.
struct Body {
  std::vector<Declaration> inputs, outputs;
  std::vector<Node> nodes;
};

struct Model {
  /// Gelu needs 20. It stays as low as it can, since from 21 on ONNX Runtime's optimiser fails on many int8 models.
  int64_t opset = 20;
  std::vector<std::string> names{""};
  Body graph;
  std::map<ValueId, Tensor> initializers;
};

/// A model's files, as runs of bytes to write in order. Weights aren't copied, so the model must outlive this.
class Encoding {
 public:
  using Parts = std::vector<std::span<const std::byte>>;

  /// If `data_file` is not empty, the large tensors go in a file of that name.
  explicit Encoding(const Model& model, std::string_view data_file = {});
  Encoding(const Encoding&) = delete;
  Encoding& operator=(const Encoding&) = delete;

  [[nodiscard]] const Parts& model() const { return model_; }
  [[nodiscard]] const Parts& data() const { return data_; }
  [[nodiscard]] int64_t model_size() const;

 private:
  void add_initializer(const std::string& name, const Tensor& tensor, std::string_view data_file);
  std::span<const std::byte> keep(std::string bytes);

  std::deque<std::string> kept_;
  Parts model_, data_;
  int64_t data_size_ = 0;
};

}  // namespace weft::onnx::exporter
