// A node's named arguments. The operator table says what they mean; this adds the habits of the format's writers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/json.h"
#include "formats/webnn/document.h"
#include "formats/webnn/sizes.h"
#include "graph/builder.h"

namespace weft::webnn {

struct Arguments {
  /// Each with its position among the operator's operands. The value is a name or an index.
  std::vector<std::pair<size_t, const json::Value*>> operands;
  Options options;
  std::optional<std::string> label;
};

/// Refuses a node whose operator is unknown.
const Operator& operator_of(const json::Value& node);

/// `input` is the shape of the node's first operand. A reshape may define a size.
Arguments read_arguments(const Operator& op, const json::Value& node, const Shape& input, SizeReader& sizes);

/// The options that a reader can't assume.
json::Object write_options(const Call& call, const SizeWriter& sizes);

/// Replaces the names of standard operators' optional operands by indices, which is the spelling that rustnn reads.
void number_optional_operands(json::Value& document, Form form);

}  // namespace weft::webnn
