// A graph while it is being drawn. The reference runs each operation at once, so later choices can look at the values.
#pragma once

#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "graph/builder.h"
#include "random/bounds/estimate.h"
#include "random/dice.h"

namespace weft::random_graphs {

struct Operand : Estimate {
  OperandId id;
  Shape shape;
  bool is_leaf;

  [[nodiscard]] DataType type() const { return value.type(); }
  [[nodiscard]] const Extents& extents() const { return value.extents(); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
};
/// Null stands for an optional operand that is left out.
using Value = const Operand*;
using Values = std::vector<Value>;

/// A finished graph, with its inputs and what its outputs should be.
struct Case {
  Graph graph;
  std::vector<Tensor> inputs;
  std::vector<Estimate> outputs;
  int64_t cache_bytes = 0;  ///< Mostly far less than a real cache, so that small graphs are cut into blocks and bands.
  int64_t steps = 0, redrawn_steps = 0;
};

enum class Scale : uint8_t {
  kTiny,
  kMedium,  ///< Several vectors and register tiles.
  kLarge,   ///< Enough for threads, cache blocks and Winograd.
};

/// Draws one element.
using Fill = std::function<Number()>;

class Draft : public Dice {
 public:
  explicit Draft(uint64_t seed);

  [[nodiscard]] Scale scale() const { return scale_; }
  /// From 1 to the limit for this graph's scale, and mostly in its upper half unless that is tiny.
  int64_t size(int64_t tiny, int64_t medium, int64_t large);
  /// About as many elements as suit this graph.
  Extents extents(int rank);
  /// Extents that broadcast to `to`.
  Extents narrowed(Extents to);
  DataType type(TypeSet types);
  Fill typical(DataType type);
  Fill uniform(double low, double high);
  /// One of the table's choices for an option.
  std::string choice(std::string_view name, std::string_view option);

  Value input(DataType type, const Extents& extents, const Fill& fill = {});
  Value constant(DataType type, const Extents& extents, const Fill& fill = {});
  Value scalar(DataType type, Number value) {
    return constant(type, {}, [=] { return value; });
  }
  /// Mostly a constant, and otherwise an input of fixed sizes.
  Value weight(DataType type, const Extents& extents, const Fill& fill = {});
  /// An earlier value that `suits`, or null. The latest is the likeliest.
  Value earlier(const std::function<bool(Value)>& suits);
  /// An earlier value or a new one.
  Value operand(TypeSet types, RankRange ranks = {});
  /// Likewise, as the first operand of an operator.
  Value operand_for(std::string_view name);
  /// Likewise, with these very extents.
  Value partner(DataType type, const Extents& extents);

  /// Gives the first result.
  Value call(std::string_view name, const Values& operands, const Options& options = {});

  /// Runs `step`, and takes back what it added if that is too large, breaks a rule for named sizes, or has more than a
  /// tenth of its elements at a discontinuity: such a result would test little, and so would all that reads it.
  bool attempt(const std::function<void()>& step);
  Case finish() &&;

 private:
  struct Unsuitable {};

  Value leaf(DataType type, const Extents& extents, const Fill& fill, bool is_input, bool may_be_named);

  Scale scale_;
  bool has_names_;
  DataType usual_float_;
  Builder builder_;
  Bindings bindings_;
  std::deque<Operand> operands_;
  Values live_;  // without those that were taken back
  Values read_;
  Case case_;
};

}  // namespace weft::random_graphs
