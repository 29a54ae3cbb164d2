#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/context.h"
#include "graph/builder.h"

namespace weft {

/// One size of an input: a number, or else a name, which stands for the same size wherever it occurs.
struct Dimension {
  int64_t size = 0;
  std::string name{};    ///< "?" is a size that is tied to no other.
  int64_t max_size = 0;  ///< Of a named size. 0 for no bound.
};

/// WebNN's MLOperand. It may outlive its builder.
struct Operand {
  uint64_t builder;  ///< A serial number.
  OperandId id;
  Descriptor descriptor;
};

using NamedOperands = std::vector<std::pair<std::string, const Operand*>>;

/// WebNN's MLGraphBuilder, for one thread at a time. A call that throws changes nothing.
class GraphBuilder {
 public:
  /// Without a context, the graph is taken from `finish`.
  explicit GraphBuilder(std::shared_ptr<Context> context = nullptr);

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  /// Of the named sizes so far.
  [[nodiscard]] const Bindings& bounds() const { return builder_.graph().signature.bounds; }

  Operand input(const std::string& name, DataType type, std::span<const Dimension> shape);
  /// Copies `data`.
  Operand constant(DataType type, Extents extents, std::span<const std::byte> data);
  Operand constant(DataType type, Number value);
  Operand constant(const std::shared_ptr<ContextTensor>& tensor);

  /// As Builder::call, with null for an operand that is left out.
  std::vector<Operand> call(std::string_view name, std::span<const Operand* const> operands,
                            const Options& options = {}, const std::string& label = {});

  /// The size that `to_string` spells this way in the shape of an operand, such as "batch" or "2 * batch". This is how
  /// front ends, which hold sizes as text, pass them back in options.
  [[nodiscard]] Dim named_size(const std::string& spelling);
  /// Multiplies sizes, and makes the result known to `named_size`.
  Dim size_product(std::span<const Dim> sizes);

  /// The graph that computes `outputs`, for saving. The builder goes on.
  [[nodiscard]] Graph snapshot(const NamedOperands& outputs) const;
  /// Ends the builder's life, and gives the graph for Context::compile.
  Graph finish(const NamedOperands& outputs);
  /// `finish`, then compile on `context`, or on the builder's own if that is null.
  std::shared_ptr<ContextGraph> build(const NamedOperands& outputs, Context* context = nullptr);

 private:
  void check_usable() const;
  [[nodiscard]] const Allocator& allocator() const;
  void remember(const Dim& size);
  Operand wrap(OperandId id);

  std::shared_ptr<Context> context_;
  uint64_t serial_;
  bool built_ = false;
  Builder builder_;
  std::map<std::string, Dim> named_sizes_;
  std::vector<std::pair<OperandId, std::shared_ptr<ContextTensor>>> constant_tensors_;
};

}  // namespace weft
