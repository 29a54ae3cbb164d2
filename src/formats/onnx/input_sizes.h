#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "formats/model_file.h"
#include "formats/onnx/proto.h"

namespace weft::onnx {

/// Names the sizes that a model's inputs leave open. Sizes of one name must be equal in a run.
class InputSizes {
 public:
  InputSizes(const GraphProto& graph, const LoadOptions& options);

  Dim named(const ValueInfoProto& input, size_t axis);

 private:
  /// A subgraph of one of the model's own nodes, or null for the model as a whole.
  using Part = const GraphProto*;

  void find_readers(const GraphProto& graph, Part part);
  Dim fresh(std::string name);

  const LoadOptions& options_;
  std::unordered_map<std::string_view, Part> readers_;  // of each value: the smallest part that holds them all
  std::set<std::string> taken_;
  std::map<std::string_view, Part> owners_;  // of each name: whose inputs keep it as it stands
  std::map<std::pair<std::string_view, Part>, Dim> set_apart_;
};

}  // namespace weft::onnx
