#pragma once

#include <span>

#include "api/context_graph.h"
#include "api/model.h"
#include "core/pool.h"

namespace weft {

/// Checks a dispatch's tensors against a model and runs it. It keeps its lists and the sizes that it has checked
/// lately, so that a repeated dispatch allocates nothing.
class Dispatcher {
 public:
  explicit Dispatcher(Model model);
  ~Dispatcher();

  [[nodiscard]] const Model& model() const { return model_; }
  void dispatch(const Context& context, std::span<const TensorArgument> inputs,
                std::span<const TensorArgument> outputs) const;

 private:
  class Scratch;

  Model model_;
  mutable Pool<Scratch> scratch_;
};

}  // namespace weft
