#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "compiler/passes.h"

namespace weft {

/// Folds constants for several graphs, keeping one copy of each large one that they have in common, as both branches of
/// a merged decoder have their weights.
class SharedConstants {
 public:
  explicit SharedConstants(Evaluator evaluate) : evaluate_(std::move(evaluate)) {}

  std::vector<Tensor> evaluate(const prim::Values& values);

 private:
  [[nodiscard]] std::optional<Tensor> find_twin(const prim::Value& value) const;

  Evaluator evaluate_;
  std::vector<Tensor> known_;
};

}  // namespace weft
