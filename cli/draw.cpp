// The command `draw`.
#include <span>
#include <unordered_map>

#include "commands.h"
#include "compiler/lower.h"
#include "compiler/passes.h"
#include "compiler/stages.h"
#include "console.h"
#include "dot.h"
#include "formats/replace_file.h"
#include "primitives/describe.h"

namespace weft::cli {
namespace {

class Artist {
 public:
  explicit Artist(const Graph& graph) : graph_(graph) {}

  std::string draw(bool fused) && {
    for (size_t i = 0; i < graph_.inputs.size(); ++i)
      boxes_[graph_.inputs[i]] = add_port("input", graph_.signature.inputs[i]);
    if (fused) {
      staged_ = cut_into_stages(graph_);
      add_contents(staged_.main);
    } else {
      add_operations(graph_.operations);
    }
    for (size_t i = 0; i < graph_.outputs.size(); ++i)
      connect(graph_.outputs[i], add_port("output", graph_.signature.outputs[i]));
    return dot_.source();
  }

 private:
  /// Weights are lines in their reader's box, which halves the size of the drawing.
  static std::string weight_line(const Descriptor& weight) { return text("constant {}", weight); }

  int add_port(std::string_view role, const Port& port) {
    return dot_.add_box({text("{} {}", role, quote(port.name)), describe_type(port)}, "lightblue");
  }

  void connect(OperandId id, int reader) {
    if (boxes_.contains(id)) dot_.add_arrow(boxes_[id], reader, to_string(graph_[id].descriptor));
  }

  int add_operation(const Operation& operation) {
    Dot::Lines lines = {operation.call.place()};
    for (const std::optional<OperandId>& id : operation.inputs) {
      if (id && graph_[*id].constant) lines.push_back(weight_line(graph_[*id].descriptor));
    }
    const int box = dot_.add_box(lines, operation.control ? "lightpink" : "lightyellow");
    for (const std::optional<OperandId>& id : operation.inputs) {
      if (id) connect(*id, box);
    }
    for (const OperandId id : operation.outputs) boxes_[id] = box;
    return box;
  }

  /// Of a branch or a loop, before or after staging.
  template <typename AnyBlock>
  void add_blocks(const Operation& operation, const std::vector<AnyBlock>& blocks) {
    const int box = add_operation(operation);
    for (size_t i = 0; i < blocks.size(); ++i) {
      for (const OperandId id : blocks[i].parameters) boxes_[id] = box;
      const char* role = blocks.size() == 1 ? "body" : i == 0 ? "then" : "else";
      dot_.open_frame(text("{} of {}", role, operation.call.place()));
      add_contents(blocks[i]);
      dot_.close_frame();
      for (const OperandId id : blocks[i].results) connect(id, box);
    }
  }

  void add_operations(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) {
      if (operation.control) {
        add_blocks(operation, operation.control->blocks);
      } else {
        add_operation(operation);
      }
    }
  }

  void add_contents(const Block& block) { add_operations(block.operations); }

  void add_contents(const StagedBlock& block) {
    for (const Stage& stage : block.stages) {
      if (stage.segment) add_primitives(*stage.segment);
      for (const StagedControl& control : stage.controls) add_blocks(control.operation, control.blocks);
    }
  }

  void add_primitives(const Segment& segment) {
    const prim::Values outputs = optimize(lower(staged_.segments[segment.graph]), true);
    std::unordered_map<prim::Value, int> boxes;
    for (const prim::Value& node : prim::in_order(outputs)) {
      if (const auto* input = node->as<prim::Input>()) {
        if (const auto made = boxes_.find(segment.inputs[input->index]); made != boxes_.end())
          boxes[node] = made->second;
      } else if (!node->is_fixed()) {
        boxes[node] = dot_.add_box(describe_node(*node), node->is_view() ? "white" : "lightyellow");
        for (const prim::Value& from : node->inputs()) {
          if (boxes.contains(from)) dot_.add_arrow(boxes[from], boxes[node], to_string(from->descriptor()));
        }
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (boxes.contains(outputs[i])) boxes_[segment.outputs[i]] = boxes[outputs[i]];
    }
  }

  static Dot::Lines describe_node(const prim::Node& node) {
    Dot::Lines lines = {text("{}{}", kind_of(node), node.epilogue().expression.empty() ? "" : " with epilogue")};
    if (node.origin && !node.is_view()) lines = concatenated(std::move(lines), *node.origin);
    for (const prim::Value& input : node.inputs()) {
      if (input->is_fixed()) lines.push_back(weight_line(input->descriptor()));
    }
    return lines;
  }

  const Graph& graph_;
  StagedGraph staged_;
  Dot dot_;
  std::unordered_map<OperandId, int> boxes_;  // where each value comes from
};

}  // namespace

void draw_command(const Options& options) {
  const Graph graph = load_at_sizes(options, {.allow_missing_weights = true});
  const std::string dot = with_progress("drawing", [&] { return Artist(graph).draw(options.fused); });
  if (options.output.empty()) {
    std::cout << dot;
  } else {
    replace_file(options.output, {std::as_bytes(std::span(dot))});
  }
}

}  // namespace weft::cli
