#include "formats/webnn/names.h"

#include <algorithm>
#include <utility>

namespace weft::webnn {

Signature Names::name_ports(const Graph& graph, std::vector<Renaming>& renamed) {
  Signature ports = graph.signature;
  using Unnamed = std::pair<std::string, Port*>;
  std::vector<Unnamed> unnamed;
  const auto keeps_name = [&](const Port& port, bool may_share) {
    // JSON publishes outputs under names of their own, and doesn't take "a.b" for "a_b".
    return legal(port.name) == port.name && (take(port.name) || may_share || form_ == Form::kJson);
  };
  for (Port& input : ports.inputs) {
    if (!keeps_name(input, false)) unnamed.emplace_back("input", &input);
  }
  for (size_t i = 0; i < ports.outputs.size(); ++i) {
    Port& output = ports.outputs[i];
    // Text publishes a value under its own name, so only an input that is passed through can share one with an output.
    const auto input = std::ranges::find(graph.inputs, graph.outputs[i]) - graph.inputs.begin();
    const bool is_that_input = input < std::ssize(graph.inputs) && ports.inputs[input].name == output.name &&
                               std::ranges::count(unnamed, &ports.inputs[input], &Unnamed::second) == 0;
    if (!keeps_name(output, is_that_input)) unnamed.emplace_back("output", &output);
  }
  // Last, so that no name that could have stayed is taken.
  for (const auto& [role, port] : unnamed) {
    const std::string name = legal(port->name);
    renamed.push_back({role, port->name, take(name) ? name : fresh(name)});
    port->name = renamed.back().to;
  }
  return ports;
}

bool Names::is_safe(const std::string& name) const {
  return !name.empty() && legal(name) == name && (form_ == Form::kJson || name.find('.') == std::string::npos);
}

std::string Names::fresh(std::string_view stem) {
  while (true) {
    if (std::string name = text("{}_{}", stem, ++count_); take(name)) return name;
  }
}

std::string Names::legal(const std::string& name) const {
  if (form_ == Form::kJson) return json::valid_utf8(name);
  std::string result = starts_name(name[0]) || !continues_name(name[0]) ? "" : "_";
  for (const char letter : name) {
    if (continues_name(letter) || (result.empty() && starts_name(letter))) {
      result += letter;
    } else if (result.empty() || starts_character(letter)) {
      result += '_';
    }
  }
  return result;
}

}  // namespace weft::webnn
