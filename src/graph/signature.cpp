#include "graph/signature.h"

#include <algorithm>

#include "core/error.h"

namespace weft {

std::string describe_type(const Port& port) {
  return port.is_bool ? text("bool{}", port.descriptor.shape) : to_string(port.descriptor);
}

std::string describe(const std::vector<Port>& ports) {
  std::vector<std::string> descriptions;
  descriptions.reserve(ports.size());
  for (const Port& port : ports) descriptions.push_back(text("{} {}", quote(port.name), describe_type(port)));
  return ports.empty() ? "no inputs" : join(descriptions);
}

bool Signature::is_late(const Shape& shape) const {
  return !late_sizes.empty() && std::ranges::any_of(shape, [&](const Dim& size) {
    const std::vector<std::string> names = size.names();
    return std::ranges::find_first_of(names, late_sizes) != names.end();
  });
}

const Port& Signature::input(const std::string& name) const {
  const auto port = std::ranges::find(inputs, name, &Port::name);
  if (port == inputs.end()) fail("the model has no input {}; it takes {}", quote(name), describe(inputs));
  return *port;
}

Bindings Signature::bind(std::span<const Extents> input_extents) const {
  Bindings bindings;
  SmallVector<const Port*, 8> bound_by;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i].descriptor.shape;
    const Extents& extents = input_extents[i];
    const auto reject = [&](const std::string& reason = {}) {
      fail("input {} has the shape {}, but the model expects {}{}", quote(inputs[i].name), extents, shape, reason);
    };
    if (extents.size() != shape.size()) reject();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string* name = shape[axis].name();
      if (name == nullptr) {
        if (shape[axis] != extents[axis]) reject();
        continue;
      }
      const auto bound = std::ranges::find(bindings, *name, &Bindings::value_type::first);
      if (bound == bindings.end()) {
        const auto most = std::ranges::find(bounds, *name, &Bindings::value_type::first);
        if (most != bounds.end() && extents[axis] > most->second) {
          reject(text(", where {} is at most {}", shape[axis], most->second));
        }
        bindings.emplace_back(*name, extents[axis]);
        bound_by.push_back(&inputs[i]);
      } else if (bound->second != extents[axis]) {
        const Port& first = *bound_by[bound - bindings.begin()];
        reject(text(", where {} is {} as in input {}", shape[axis], bound->second, quote(first.name)));
      }
    }
  }
  for (const Requirement& requirement : requirements) requirement.check(bindings);
  return bindings;
}

}  // namespace weft
