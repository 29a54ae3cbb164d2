// Field numbers are those of onnx.proto.
#include "formats/onnx/export/model.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/error.h"

namespace weft::onnx::exporter {
namespace {

using Message = protozero::pbf_writer;

/// The first with 4-bit types.
constexpr int64_t kIrVersion = 10;

/// In the order of DataType.
constexpr std::array kElements = {Element::kFloat32, Element::kFloat16, Element::kInt32, Element::kUint32,
                                  Element::kInt64,   Element::kUint64,  Element::kInt8,  Element::kUint8,
                                  Element::kInt4,    Element::kUint4};

/// Engines map external tensors by the page, and shape inference reads only those inside the model.
constexpr int64_t kPage = 4096;

/// The bytes of a message that `fill` writes. Unlike protozero's nested writers, this keeps one that is empty.
template <typename Fill>
std::string message(Fill fill) {
  std::string bytes;
  Message writer(bytes);
  fill(writer);
  return bytes;
}

/// What precedes the content of a field that is too large to pass through protozero's buffer.
std::string field_header(uint32_t field, int64_t size) {
  std::string bytes;
  protozero::add_varint_to_buffer(&bytes, field << 3U | uint32_t(protozero::pbf_wire_type::length_delimited));
  protozero::add_varint_to_buffer(&bytes, size);
  return bytes;
}

std::string encode(const Model& model, const Body& body);

void add_attribute_value(Message& out, const Model& model, const AttributeValue& value) {
  enum Kind : uint8_t { kFloat = 1, kInt = 2, kString = 3, kGraph = 5, kFloats = 6, kInts = 7, kStrings = 8 };
  const auto add = [&]<typename T>(const T& held) {
    if constexpr (std::is_same_v<T, double>) {
      out.add_float(2, static_cast<float>(held));
      return kFloat;
    } else if constexpr (std::is_same_v<T, int64_t>) {
      out.add_int64(3, held);
      return kInt;
    } else if constexpr (std::is_same_v<T, std::string>) {
      out.add_string(4, held);
      return kString;
    } else if constexpr (std::is_same_v<T, std::shared_ptr<const Body>>) {
      out.add_message(6, encode(model, *held));
      return kGraph;
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      for (const std::string& item : held) out.add_string(9, item);
      return kStrings;
    } else if constexpr (std::is_same_v<T, std::vector<double>>) {
      for (const double item : held) out.add_float(7, static_cast<float>(item));
      return kFloats;
    } else {
      for (const int64_t item : held) out.add_int64(8, item);
      return kInts;
    }
  };
  out.add_enum(20, std::visit(add, value));
}

std::string encode(const Model& model, const Node& node) {
  return message([&](Message& out) {
    for (const ValueId input : node.inputs) out.add_string(1, model.names[input]);
    for (const ValueId output : node.outputs) out.add_string(2, model.names[output]);
    out.add_string(3, node.name);
    out.add_string(4, node.op);
    for (const auto& [name, value] : node.attributes) {
      Message attribute(out, 5);
      attribute.add_string(1, std::string(name));
      add_attribute_value(attribute, model, value);
    }
  });
}

std::string encode(const Shape& shape) {
  return message([&](Message& out) {
    for (const Dim& size : shape) {
      Message dimension(out, 1);
      if (size.constant()) {
        dimension.add_int64(1, *size.constant());
      } else {
        dimension.add_string(2, size.name() != nullptr ? *size.name() : to_string(size));
      }
    }
  });
}

std::string encode(const Model& model, const Declaration& declaration) {
  return message([&](Message& out) {
    out.add_string(1, model.names[declaration.value]);
    Message type(out, 2);
    Message tensor(type, 1);
    tensor.add_int32(1, static_cast<int32_t>(declaration.type.element));
    tensor.add_message(2, encode(declaration.type.shape));
  });
}

std::string encode(const Model& model, const Body& body) {
  return message([&](Message& out) {
    for (const Node& node : body.nodes) out.add_message(1, encode(model, node));
    out.add_string(2, &body == &model.graph ? "main" : "body");
    for (const Declaration& input : body.inputs) out.add_message(11, encode(model, input));
    for (const Declaration& output : body.outputs) out.add_message(12, encode(model, output));
  });
}

}  // namespace

Element element_of(DataType type) { return kElements[static_cast<size_t>(type)]; }

DataType storage_of(Element element) {
  if (element == Element::kBool) return DataType::kUint8;
  return static_cast<DataType>(std::ranges::find(kElements, element) - kElements.begin());
}

Encoding::Encoding(const Model& model, std::string_view data_file) {
  model_.push_back(keep(encode(model, model.graph)));
  for (const auto& [id, tensor] : model.initializers) add_initializer(model.names[id], tensor, data_file);
  const std::string start = message([&](Message& out) {
    out.add_int64(1, kIrVersion);
    out.add_string(2, "weftnn");
    Message(out, 8).add_int64(2, model.opset);
  });
  model_.insert(model_.begin(), keep(start + field_header(7, model_size())));
}

int64_t Encoding::model_size() const {
  int64_t size = 0;
  for (const auto part : model_) size += std::ssize(part);
  return size;
}

void Encoding::add_initializer(const std::string& name, const Tensor& tensor, std::string_view data_file) {
  std::span<const std::byte> values(tensor.data(), tensor.byte_size());
  std::string fields;
  Message out(fields);
  for (const int64_t size : tensor.extents()) out.add_int64(1, size);
  out.add_int32(2, static_cast<int32_t>(element_of(tensor.type())));
  out.add_string(8, name);
  if (data_file.empty() || tensor.byte_size() < kPage) {
    fields += field_header(9, tensor.byte_size());
  } else {
    static constexpr std::array<std::byte, kPage> kZeros{};
    const int64_t offset = round_up(data_size_, kPage);
    data_.emplace_back(kZeros.data(), offset - data_size_);
    data_.push_back(std::exchange(values, {}));
    data_size_ = offset + tensor.byte_size();
    const auto describe = [&](const char* key, const auto& value) {
      Message entry(out, 13);
      entry.add_string(1, key);
      entry.add_string(2, text("{}", value));
    };
    describe("location", data_file);
    describe("offset", offset);
    describe("length", tensor.byte_size());
    out.add_enum(14, 1);  // EXTERNAL
  }
  model_.push_back(keep(field_header(5, std::ssize(fields) + std::ssize(values)) + fields));
  model_.push_back(values);
}

std::span<const std::byte> Encoding::keep(std::string bytes) {
  return std::as_bytes(std::span(kept_.emplace_back(std::move(bytes))));
}

}  // namespace weft::onnx::exporter
