#include "formats/onnx/proto.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <utility>

#include "core/error.h"

namespace weft::onnx {
namespace {

using protozero::pbf_wire_type;

/// One field of a message. protozero only asserts that wire types match, so every accessor checks first.
class Field {
 public:
  explicit Field(protozero::pbf_reader reader) : reader_(reader) {}

  [[nodiscard]] uint32_t number() const { return reader_.tag(); }
  [[nodiscard]] int64_t integer() const { return as(pbf_wire_type::varint).get_int64(); }
  [[nodiscard]] float real() const { return as(pbf_wire_type::fixed32).get_float(); }
  [[nodiscard]] std::string_view bytes() const {
    const protozero::data_view view = as(pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // A repeated field may be packed or not, whatever the schema says.
  void append_to(Extents& items) const {
    if (!is_packed()) return items.push_back(integer());
    for (const int64_t item : as(pbf_wire_type::length_delimited).get_packed_int64()) items.push_back(item);
  }
  void append_to(std::vector<float>& items) const {
    if (!is_packed()) return items.push_back(real());
    for (const float item : as(pbf_wire_type::length_delimited).get_packed_float()) items.push_back(item);
  }
  void append_to(std::vector<double>& items) const {
    if (!is_packed()) return items.push_back(as(pbf_wire_type::fixed64).get_double());
    for (const double item : as(pbf_wire_type::length_delimited).get_packed_double()) items.push_back(item);
  }

 private:
  [[nodiscard]] bool is_packed() const { return reader_.has_wire_type(pbf_wire_type::length_delimited); }
  [[nodiscard]] protozero::pbf_reader as(pbf_wire_type type) const {
    if (!reader_.has_wire_type(type)) throw protozero::unknown_pbf_wire_type_exception();
    return reader_;
  }

  protozero::pbf_reader reader_;
};

template <typename Visitor>
void for_each_field(std::string_view message, Visitor visit) {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(); reader.skip()) visit(Field(reader));
}

template <typename List>
List typed_data(const TensorProto& tensor, std::initializer_list<uint32_t> numbers) {
  List items;
  try {
    for_each_field(tensor.encoded, [&](Field field) {
      if (std::ranges::count(numbers, field.number()) > 0) field.append_to(items);
    });
  } catch (const protozero::exception&) {
    fail(ErrorCode::kInvalidFile, "its list of values is damaged");
  }
  return items;
}

void parse_external_entry(std::string_view message, TensorProto::External& external) {
  std::string_view key;
  std::string_view value;
  for_each_field(message, [&](Field field) {
    if (field.number() == 1) key = field.bytes();
    if (field.number() == 2) value = field.bytes();
  });
  if (key == "location") external.location = value;
  if (key == "offset") external.offset = value;
  if (key == "length") external.length = value;
}

TensorProto parse_tensor(std::string_view message) {
  TensorProto tensor;
  tensor.encoded = message;
  TensorProto::External external;
  bool is_external = false;
  for_each_field(message, [&](Field field) {
    switch (field.number()) {
      case 1: field.append_to(tensor.dims); break;
      case 2: tensor.data_type = field.integer(); break;
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw_data = field.bytes(); break;
      case 13: parse_external_entry(field.bytes(), external); break;
      case 14: is_external = field.integer() == 1; break;
      default: break;
    }
  });
  if (is_external) tensor.external = external;
  return tensor;
}

TensorProto parse_sparse_tensor(std::string_view message) {
  TensorProto values;
  SparseLayout layout;
  for_each_field(message, [&](Field field) {
    if (field.number() == 1) values = parse_tensor(field.bytes());
    if (field.number() == 2) layout.indices = parse_tensor(field.bytes());
    if (field.number() == 3) field.append_to(layout.dims);
  });
  values.sparse = std::make_shared<const SparseLayout>(std::move(layout));
  return values;
}

GraphProto parse_graph(std::string_view message, int depth);

AttributeProto parse_attribute(std::string_view message, int depth) {
  // Writers may leave out a zero or an empty list, so the declared type chooses among the fields.
  enum Type : uint8_t {
    kFloat = 1,
    kInt = 2,
    kString = 3,
    kTensor = 4,
    kGraph = 5,
    kFloats = 6,
    kInts = 7,
    kStrings = 8,
    kSparse = 11
  };
  AttributeProto attribute;
  int64_t type = 0;
  float real = 0;
  int64_t integer = 0;
  std::string_view string;
  std::string_view tensor;
  std::string_view graph;
  std::vector<float> reals;
  Extents integers;
  std::vector<std::string_view> strings;
  for_each_field(message, [&](Field field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); break;
      case 2: real = field.real(); break;
      case 3: integer = field.integer(); break;
      case 4: string = field.bytes(); break;
      case 5: tensor = field.bytes(); break;
      case 6: graph = field.bytes(); break;
      case 7: field.append_to(reals); break;
      case 8: field.append_to(integers); break;
      case 9: strings.push_back(field.bytes()); break;
      case 20: type = field.integer(); break;
      case 21: attribute.reference = field.bytes(); break;
      case 22: tensor = field.bytes(); break;
      default: break;
    }
  });
  switch (type) {
    case kFloat: attribute.value = real; break;
    case kInt: attribute.value = integer; break;
    case kString: attribute.value = string; break;
    case kTensor: attribute.value = parse_tensor(tensor); break;
    case kSparse: attribute.value = parse_sparse_tensor(tensor); break;
    case kGraph: attribute.value = std::make_shared<const GraphProto>(parse_graph(graph, depth + 1)); break;
    case kFloats: attribute.value = std::move(reals); break;
    case kInts: attribute.value = std::move(integers); break;
    case kStrings: attribute.value = std::move(strings); break;
    default: break;
  }
  return attribute;
}

NodeProto parse_node(std::string_view message, int depth) {
  NodeProto node;
  for_each_field(message, [&](Field field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op_type = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes(), depth)); break;
      case 7: node.domain = field.bytes(); break;
      case 8: node.overload = field.bytes(); break;
      default: break;
    }
  });
  return node;
}

std::vector<ValueInfoProto::Dimension> parse_shape(std::string_view message) {
  std::vector<ValueInfoProto::Dimension> shape;
  for_each_field(message, [&](Field entry) {
    if (entry.number() != 1) return;
    ValueInfoProto::Dimension& dimension = shape.emplace_back();
    for_each_field(entry.bytes(), [&](Field field) {
      if (field.number() == 1) dimension.value = field.integer();
      if (field.number() == 2) dimension.param = field.bytes();
    });
  });
  return shape;
}

void parse_type(std::string_view message, ValueInfoProto& info) {
  for_each_field(message, [&](Field kind) {
    if (kind.number() != 1) return;
    info.is_tensor = true;
    for_each_field(kind.bytes(), [&](Field field) {
      if (field.number() == 1) info.elem_type = field.integer();
      if (field.number() == 2) info.shape = parse_shape(field.bytes());
    });
  });
}

ValueInfoProto parse_value_info(std::string_view message) {
  ValueInfoProto info;
  for_each_field(message, [&](Field field) {
    if (field.number() == 1) info.name = field.bytes();
    if (field.number() == 2) parse_type(field.bytes(), info);
  });
  return info;
}

GraphProto parse_graph(std::string_view message, int depth) {
  check_nesting(depth);
  GraphProto graph;
  for_each_field(message, [&](Field field) {
    switch (field.number()) {
      case 1: graph.nodes.push_back(parse_node(field.bytes(), depth)); break;
      case 5: graph.initializers.push_back(parse_tensor(field.bytes())); break;
      case 11: graph.inputs.push_back(parse_value_info(field.bytes())); break;
      case 12: graph.outputs.push_back(parse_value_info(field.bytes())); break;
      case 15: graph.initializers.push_back(parse_sparse_tensor(field.bytes())); break;
      default: break;
    }
  });
  return graph;
}

void parse_opset(std::string_view message, std::optional<int64_t>& standard) {
  std::string_view domain;
  int64_t version = 0;
  for_each_field(message, [&](Field field) {
    if (field.number() == 1) domain = field.bytes();
    if (field.number() == 2) version = field.integer();
  });
  if (is_standard_domain(domain)) standard = version;
}

FunctionProto parse_function(std::string_view message) {
  FunctionProto function;
  for_each_field(message, [&](Field field) {
    switch (field.number()) {
      case 1: function.name = field.bytes(); break;
      case 4: function.inputs.push_back(field.bytes()); break;
      case 5: function.outputs.push_back(field.bytes()); break;
      case 7: function.nodes.push_back(parse_node(field.bytes(), 0)); break;
      case 9: parse_opset(field.bytes(), function.opset); break;
      case 10: function.domain = field.bytes(); break;
      case 11: function.defaults.push_back(parse_attribute(field.bytes(), 0)); break;
      case 13: function.overload = field.bytes(); break;
      default: break;
    }
  });
  return function;
}

/// Says what is wrong with bytes that don't hold a whole model.
[[noreturn]] void reject(std::string_view bytes, bool ends_early) {
  constexpr char kIrVersionTag = 0x08;  // the first field that writers put out
  if (bytes.empty()) fail(ErrorCode::kInvalidFile, "the file is empty");
  if (bytes.starts_with("version https://git-lfs")) {
    fail(ErrorCode::kInvalidFile,
         "this is a Git LFS pointer, not the model; run `git lfs pull` in its repository to get the real file");
  }
  if (bytes[0] != kIrVersionTag) fail(ErrorCode::kInvalidFile, "this is not an ONNX model");
  if (!ends_early) fail(ErrorCode::kInvalidFile, "this is not an ONNX model, or it is damaged");
  fail(ErrorCode::kInvalidFile, "the file looks truncated: it ends in the middle of the model, after {} bytes",
       bytes.size());
}

}  // namespace

std::vector<float> TensorProto::float_data() const { return typed_data<std::vector<float>>(*this, {4}); }
std::vector<double> TensorProto::double_data() const { return typed_data<std::vector<double>>(*this, {10}); }
Extents TensorProto::integer_data() const { return typed_data<Extents>(*this, {5, 7, 11}); }

void check_nesting(int depth) {
  constexpr int kMaxNesting = 32;
  if (depth > kMaxNesting) {
    fail(ErrorCode::kNotSupported, "subgraphs and functions that are nested more than {} deep are not supported",
         kMaxNesting);
  }
}

TensorProto parse_lone_tensor(std::string_view bytes) {
  try {
    if (TensorProto tensor = parse_tensor(bytes); tensor.data_type != 0) return tensor;
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): the message below covers it
  }
  fail(ErrorCode::kInvalidFile, "this is not an ONNX tensor, or it is damaged");
}

ModelProto parse_model(std::string_view bytes) {
  ModelProto model;
  std::optional<std::string_view> graph;
  std::vector<std::string_view> functions;
  bool has_opsets = false;
  bool complete = false;  // once the outermost message is whole, a short field inside it is damage, not truncation
  try {
    for_each_field(bytes, [&](Field field) {
      if (field.number() == 7) graph = field.bytes();
      if (field.number() == 8) parse_opset(field.bytes(), model.opset);
      if (field.number() == 25) functions.push_back(field.bytes());
      has_opsets |= field.number() == 8;
    });
    if (!graph || !has_opsets) reject(bytes, true);
    complete = true;
    model.graph = parse_graph(*graph, 0);
    for (const std::string_view function : functions) model.functions.push_back(parse_function(function));
  } catch (const protozero::end_of_buffer_exception&) {
    reject(bytes, !complete);
  } catch (const protozero::exception&) {
    reject(bytes, false);
  }
  return model;
}

}  // namespace weft::onnx
