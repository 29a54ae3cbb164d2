// Einsum, as matrix products of two operands at a time.
#include <algorithm>
#include <cctype>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/layers.h"

namespace weft::onnx {
namespace {

/// One for each axis: a letter, or for the axes under an ellipsis their distance from its end, negated.
using Labels = std::vector<int>;

struct Factor {
  Value value;
  Labels labels;
};

constexpr std::string_view kEllipsis = "...";

bool has_label(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

template <typename Predicate>
Labels labels_where(Labels labels, const Predicate& keep) {
  std::erase_if(labels, std::not_fn(keep));
  return labels;
}

Labels parse_term(std::string_view term, int ellipsis_rank) {
  Labels labels;
  const size_t ellipsis = term.find(kEllipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      labels = concatenated(std::move(labels), axis_range(-ellipsis_rank, 0));
      i += kEllipsis.size() - 1;
    } else if (const auto letter = static_cast<unsigned char>(term[i]); letter < 0x80 && std::isalpha(letter) != 0) {
      labels.push_back(letter);
    } else {
      fail("the term {} may hold only letters and one ellipsis", quote(term));
    }
  }
  return labels;
}

class Einsum {
 public:
  explicit Einsum(Node& n) : n_(n) {
    std::string equation(n.required<std::string_view>("equation"));
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    read_inputs(std::string_view(equation).substr(0, arrow));
    if (arrow == std::string::npos) {
      // The ellipsis, then the letters that appear once, in ASCII order.
      for (const auto& [label, size] : sizes_) {
        if (label < 0 || uses(label) == 1) output_.push_back(label);
      }
      return;
    }
    const int lowest = sizes_.empty() ? 0 : sizes_.begin()->first;
    output_ = parse_term(std::string_view(equation).substr(arrow + 2), std::max(-lowest, 0));
    for (const int label : output_) {
      if (!sizes_.contains(label) || std::ranges::count(output_, label) > 1) {
        fail("in {}, the output's {} must appear there once, and in an input", quote(equation),
             static_cast<char>(label));
      }
    }
  }

  Value evaluate() && {
    for (Factor& factor : factors_) factor = with_full_sizes(without_repeats(factor));
    for (Factor& factor : factors_) factor = summed(factor, [&](int label) { return is_needed(label, 1); });
    while (factors_.size() > 1) {
      const auto [first, second] = cheapest_pair();
      factors_[first] = contract(factors_[first], factors_[second]);
      factors_.erase(factors_.begin() + second);
    }
    return n_.cast(in_order(factors_[0], output_), n_.input(0).type);
  }

 private:
  void read_inputs(std::string_view terms) {
    const Arguments inputs = n_.inputs();
    n_.require(std::ranges::count(terms, ',') + 1, Relation::kEquals, std::ssize(inputs), "the number of terms");
    for (const auto& input : inputs) {
      const std::string_view term = terms.substr(0, terms.find(','));
      terms.remove_prefix(std::min(term.size() + 1, terms.size()));
      const Labels labels = parse_term(term, std::max(input->rank() - static_cast<int>(parse_term(term, 0).size()), 0));
      if (std::ssize(labels) != input->rank()) fail("the term {} doesn't fit the shape {}", quote(term), input->shape);
      for (int axis = 0; axis < input->rank(); ++axis) {
        Dim& size = sizes_.try_emplace(labels[axis], 1).first->second;
        size = broadcast(size, input->shape[axis]);
      }
      const bool is_byte = byte_size(input->type) == 1;
      factors_.push_back({is_byte ? n_.cast(*input, DataType::kInt32) : widened(n_, *input), labels});
    }
  }

  [[nodiscard]] int64_t uses(int label) const {
    int64_t count = 0;
    for (const Factor& factor : factors_) count += std::ranges::count(factor.labels, label);
    return count;
  }

  /// Whether anything but the `at_hand` factors that have the label still needs it.
  [[nodiscard]] bool is_needed(int label, int at_hand) const {
    return has_label(output_, label) || uses(label) > at_hand;
  }

  [[nodiscard]] Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const int label : labels) shape.push_back(sizes_.at(label));
    return shape;
  }

  static Axes axes_of(const Factor& factor, const Labels& labels) {
    Axes axes;
    for (const int label : labels) {
      axes.push_back(static_cast<int>(std::ranges::find(factor.labels, label) - factor.labels.begin()));
    }
    return axes;
  }

  [[nodiscard]] Value in_order(const Factor& factor, const Labels& labels) const {
    return permuted(n_, factor.value, axes_of(factor, labels));
  }

  /// A label that appears twice takes the diagonal.
  [[nodiscard]] Factor without_repeats(const Factor& factor) const {
    const Value& x = factor.value;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int first = axes_of(factor, {factor.labels[axis]})[0];
      if (first == axis) continue;
      const Dim& size = x.shape[first];
      n_.require(x.shape[axis], Relation::kEquals, size, "the size of a repeated axis");
      const Axes others = other_axes({first, axis}, x.rank());
      const Value squares = n_.reshape(permuted(n_, x, concatenated(others, {first, axis})),
                                       concatenated(pick(x.shape, others), {size * size}));
      const Value diagonal = n_.call("mul", {count_up(n_, size), size_scalar(n_, size + 1)});
      return without_repeats(
          {looked_up(n_, squares, diagonal, squares.rank() - 1), pick(factor.labels, concatenated(others, {first}))});
    }
    return factor;
  }

  /// An axis of size 1 broadcasts, which is the same as not having it.
  [[nodiscard]] Factor with_full_sizes(const Factor& factor) const {
    const auto size_of = [&](int label) { return factor.value.shape[axes_of(factor, {label})[0]]; };
    const Labels kept =
        labels_where(factor.labels, [&](int label) { return size_of(label) != 1 || sizes_.at(label) == 1; });
    return {n_.expand(n_.reshape(factor.value, pick(factor.value.shape, axes_of(factor, kept))), shape_of(kept)), kept};
  }

  [[nodiscard]] Factor summed(const Factor& factor, const std::function<bool(int)>& keep) const {
    const Axes axes = axes_of(factor, labels_where(factor.labels, std::not_fn(keep)));
    if (axes.empty()) return factor;
    return {n_.call("reduceSum", {factor.value}, {{"axes", to_option(axes)}}), labels_where(factor.labels, keep)};
  }

  /// The part that each label plays in the product of two factors.
  struct Roles {
    Labels batch, rows, inner, columns;
    [[nodiscard]] Labels result() const { return concatenated(concatenated(batch, rows), columns); }
  };

  [[nodiscard]] Roles roles(const Factor& a, const Factor& b) const {
    const Labels shared = labels_where(a.labels, [&](int label) { return has_label(b.labels, label); });
    const auto is_own = [&](int label) { return !has_label(shared, label); };
    return {.batch = labels_where(shared, [&](int label) { return is_needed(label, 2); }),
            .rows = labels_where(a.labels, is_own),
            .inner = labels_where(shared, [&](int label) { return !is_needed(label, 2); }),
            .columns = labels_where(b.labels, is_own)};
  }

  /// The two factors with the smallest product.
  [[nodiscard]] std::pair<int, int> cheapest_pair() const {
    constexpr int64_t kTypicalSize = 64;  // for a named one
    std::pair<int, int> best = {0, 1};
    double least = std::numeric_limits<double>::infinity();
    for (int second = 1; second < std::ssize(factors_); ++second) {
      for (int first = 0; first < second; ++first) {
        double elements = 1;
        for (const Dim& size : shape_of(roles(factors_[first], factors_[second]).result())) {
          elements *= static_cast<double>(size.constant().value_or(kTypicalSize));
        }
        if (elements < least) best = {first, second};
        least = std::min(least, elements);
      }
    }
    return best;
  }

  [[nodiscard]] Factor contract(const Factor& a, const Factor& b) const {
    const Roles role = roles(a, b);
    // Batch axes stay apart where they can, so that heads are read in place and attention is recognised.
    const Shape batch =
        std::ssize(role.batch) + 3 <= kMaxRank ? shape_of(role.batch) : Shape{element_count(shape_of(role.batch))};
    const auto matrices = [&](const Factor& factor, const Labels& rows, const Labels& columns) {
      return n_.reshape(in_order(factor, concatenated(concatenated(role.batch, rows), columns)),
                        concatenated(batch, {element_count(shape_of(rows)), element_count(shape_of(columns))}));
    };
    const Value left = matrices(a, role.rows, role.inner);
    const Value right = matrices(b, role.inner, role.columns);
    const Value product = role.inner.empty() ? n_.call("mul", {left, right}) : multiply_matrices(n_, left, right);
    return {n_.reshape(product, shape_of(role.result())), role.result()};
  }

  Node& n_;
  std::vector<Factor> factors_;
  std::map<int, Dim> sizes_;
  Labels output_;
};

}  // namespace

Value einsum(Node& n) {
  constexpr int64_t kMaxOperands = 32;  // choosing their order takes the fourth power of this
  if (const int64_t count = std::ssize(n.inputs()); count > kMaxOperands) {
    fail(ErrorCode::kNotSupported, "{} operands are not supported; up to {} are", count, kMaxOperands);
  }
  return Einsum(n).evaluate();
}

}  // namespace weft::onnx
