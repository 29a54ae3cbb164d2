#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/recycler.h"
#include "api/staged_executable.h"
#include "backends/backend.h"
#include "core/error.h"
#include "core/tensor.h"
#include "graph/graph.h"

namespace weft {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A graph that is ready to run, at any sizes that its signature allows and from any number of threads.
class Model {
 public:
  Model(Graph graph, const Backend& backend);
  Model(ArchiveReader& saved, const Backend& backend);

  void save(ArchiveWriter& to) const;

  [[nodiscard]] const Signature& signature() const { return signature_; }
  /// Null unless the graph has control operations.
  [[nodiscard]] const StagedExecutable* staged() const { return staged_.get(); }
  /// Only for a graph that has none.
  [[nodiscard]] const Executable& executable() const { return *executable_; }

  /// Takes every input once, in any order, and reads them in place. Returns the outputs in the signature's order.
  [[nodiscard]] std::vector<Tensor> run(std::span<const NamedTensor> inputs) const;

 private:
  Signature signature_;
  std::unique_ptr<Executable> executable_;
  std::unique_ptr<StagedExecutable> staged_;
  std::shared_ptr<Recycler> recycler_ = std::make_shared<Recycler>(signature_.outputs.size());
};

/// Fills `matched` with the items of `given` in the order of `ports`, which they must name once each. `role` is "input"
/// or "output".
template <typename Named, typename List>
void match_ports(const std::vector<Port>& ports, std::string_view role, std::span<const Named> given, List& matched) {
  const auto listing = [&] { return text("{} {}", role == "input" ? "takes" : "gives", describe(ports)); };
  matched.resize(ports.size());
  std::ranges::fill(matched, nullptr);
  for (size_t i = 0; i < given.size(); ++i) {
    const std::string_view name = given[i].name;
    const bool in_order = i < ports.size() && ports[i].name == name;
    const size_t port = in_order ? i : std::ranges::find(ports, name, &Port::name) - ports.begin();
    if (port == ports.size()) fail("the model has no {} {}; it {}", role, quote(name), listing());
    if (std::exchange(matched[port], &given[i]) != nullptr) fail("{} {} is given twice", role, quote(name));
  }
  if (const auto missing = std::ranges::find(matched, nullptr); missing != matched.end()) {
    fail("{} {} is missing; the model {}", role, quote(ports[missing - matched.begin()].name), listing());
  }
}

/// Throws unless `tensor` has the port's data type.
void check_type(const Port& port, std::string_view role, const Tensor& tensor);

}  // namespace weft
