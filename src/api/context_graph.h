#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/context_tensor.h"
#include "api/model.h"
#include "api/resource.h"

namespace weft {

class Dispatcher;

struct NamedExtents {
  std::string name;
  Extents extents;
};

struct TensorArgument {
  std::string_view name;
  const ContextTensor* tensor;
};

/// WebNN's MLGraph: a Model that belongs to a Context and can be destroyed.
class ContextGraph {
 public:
  ContextGraph(std::shared_ptr<const Context> context, Model model);

  [[nodiscard]] const Context& context() const { return *context_; }
  /// Still there when the graph is destroyed.
  [[nodiscard]] const Signature& signature() const { return signature_; }

  /// Takes every input once, in any order. Returns the outputs in the signature's order.
  [[nodiscard]] std::vector<NamedExtents> compute_shapes(std::span<const NamedExtents> inputs) const;
  /// Model::run: for plain arrays, where Context::dispatch is for the context's tensors.
  [[nodiscard]] std::vector<Tensor> run(std::span<const NamedTensor> inputs) const;

  void destroy() { dispatcher_.destroy(); }
  [[nodiscard]] bool destroyed() const { return dispatcher_.destroyed(); }

 private:
  friend class Context;

  /// Throws if the graph is destroyed.
  [[nodiscard]] std::shared_ptr<const Dispatcher> use() const;

  std::shared_ptr<const Context> context_;
  Signature signature_;
  Resource<Dispatcher> dispatcher_;
};

}  // namespace weft
