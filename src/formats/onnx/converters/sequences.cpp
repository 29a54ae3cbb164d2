// Sequences of tensors, as exporters write split, unbind and lists.
#include "formats/onnx/converters/sequences.h"

#include <memory>
#include <optional>
#include <utility>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {

struct Sequence {
  /// A tensor as pieces along one axis, whose number need not be fixed.
  struct Cut {
    Value whole;
    int axis = 0;
    std::optional<Dim> step{};  ///< The size of all pieces but the last. Without it, they lack the axis.

    [[nodiscard]] Dim count() const { return ceil_div(whole.shape[axis], step.value_or(1)); }
  };

  Values items{};
  std::optional<Cut> cut{};          ///< Instead of `items`.
  std::optional<int64_t> carried{};  ///< In a loop's body: `items` follow what this carried value holds.
};

namespace {

constexpr int64_t kMaxSequenceItems = 4096;

Value sequence_value(Sequence sequence) {
  Value value{};
  value.sequence = std::make_shared<const Sequence>(std::move(sequence));
  return value;
}

const Sequence& sequence_in(const Value& value) {
  if (!value.sequence) fail("the input is a tensor, but must be a sequence");
  if (value.sequence->carried) {
    fail(ErrorCode::kNotSupported, "reading a sequence that a loop carries is not supported; appending to it is");
  }
  return *value.sequence;
}

Dim sequence_length(const Sequence& sequence) {
  return sequence.cut ? sequence.cut->count() : std::ssize(sequence.items);
}

/// Input `index` as a position from 0 to `last`. A negative one counts back from `length`.
Dim sequence_position(Node& n, size_t index, const Dim& length, const Dim& last) {
  const Dim given = n.read_sizes(n.reshape(n.input(index), {}))[0];
  n.require(given, Relation::kAtLeast, -length, "the position");
  n.require(given, Relation::kAtMost, last, "the position");
  return given + is_less(given, 0) * length;
}

Value piece_of(Node& n, const Sequence::Cut& cut, const Dim& position) {
  const auto& [whole, axis, step] = cut;
  const Dim start = position * step.value_or(1);
  const Value piece = part_of(n, whole, axis, start, step ? min(*step, whole.shape[axis] - start) : 1);
  return typed(step ? piece : n.reshape(piece, pick(whole.shape, other_axes({axis}, whole.rank()))), type_of(whole));
}

Values sequence_items(Node& n, const Sequence& sequence) {
  const int64_t count = known_size(sequence_length(sequence), "the sequence's length");
  if (count > kMaxSequenceItems) {
    fail(ErrorCode::kNotSupported, "a sequence of {} items is not supported here; the most is {}", count,
         kMaxSequenceItems);
  }
  Values items = sequence.items;
  while (sequence.cut && std::ssize(items) < count) items.push_back(piece_of(n, *sequence.cut, std::ssize(items)));
  return items;
}

Value sequence_empty(Node& n) {
  n.ignore("dtype");
  return sequence_value({});
}

Value sequence_construct(Node& n) {
  Values items;
  for (size_t i = 0; i < n.input_count(); ++i) items.push_back(n.input(i));
  return sequence_value({items});
}

Value split_to_sequence(Node& n) {
  const Value& x = n.input(0);
  const int axis = normalize_axis(n.integer("axis", 0), x.rank());
  std::optional<Dim> step = n.flag("keepdims", true) ? std::optional<Dim>(1) : std::nullopt;
  if (const std::optional<Value> split = n.optional_input(1)) {
    const Shape sizes = n.sizes_input(1);
    if (split->rank() > 0) {
      Values items = n.call_many("split", {x}, {{"splits", sizes}, {"axis", axis}});
      for (Value& item : items) item.is_bool = x.is_bool;
      return sequence_value({items});
    }
    step = sizes[0];
    n.require(*step, Relation::kAtLeast, 1, "split");
  }
  return sequence_value({.cut = Sequence::Cut{x, axis, step}});
}

Value sequence_at(Node& n) {
  const Sequence& sequence = sequence_in(n.any_input(0));
  const Dim length = sequence_length(sequence);
  const Dim position = sequence_position(n, 1, length, length - 1);
  return sequence.cut ? piece_of(n, *sequence.cut, position) : sequence.items[known_size(position, "the position")];
}

Value sequence_insert(Node& n) {
  const Value& given = n.any_input(0);
  const bool appends = !n.optional_input(2);
  const Sequence& sequence = appends && given.sequence ? *given.sequence : sequence_in(given);
  Values items = sequence_items(n, sequence);
  const int64_t length = std::ssize(items);
  const int64_t position = appends ? length : known_size(sequence_position(n, 2, length, length), "the position");
  items.insert(items.begin() + position, n.input(1));
  return sequence_value({.items = items, .carried = sequence.carried});
}

Value sequence_erase(Node& n) {
  Values items = sequence_items(n, sequence_in(n.any_input(0)));
  if (items.empty()) fail("the sequence is empty");
  const int64_t last = std::ssize(items) - 1;
  const Dim position = n.optional_input(1) ? sequence_position(n, 1, last + 1, last) : last;
  items.erase(items.begin() + known_size(position, "the position"));
  return sequence_value({items});
}

/// Joins pieces that lack the axis of the cut, however many they are.
Value rejoined(Node& n, const Sequence::Cut& cut, int64_t given_axis, bool is_new_axis) {
  const int axis = normalize_axis(given_axis, cut.whole.rank() - (is_new_axis ? 0 : 1));
  const Value stack = with_axis_moved(n, cut.whole, cut.axis, axis);
  if (is_new_axis) return stack;
  Shape shape = pick(stack.shape, other_axes({axis}, stack.rank()));
  shape[axis] = shape[axis] * cut.count();
  return n.reshape(stack, shape);
}

Value concat_from_sequence(Node& n) {
  const Sequence& sequence = sequence_in(n.any_input(0));
  const auto given_axis = n.required<int64_t>("axis");
  const bool is_new_axis = n.flag("new_axis");
  if (sequence.cut && !sequence.cut->step) {
    return typed(rejoined(n, *sequence.cut, given_axis, is_new_axis), type_of(sequence.cut->whole));
  }
  const Values items = sequence_items(n, sequence);
  if (items.empty()) fail("the sequence is empty");
  const int axis = normalize_axis(given_axis, items[0].rank() + (is_new_axis ? 1 : 0));
  Arguments parts;
  for (const Value& item : items) {
    check_rank(item, {items[0].rank(), items[0].rank()}, "an item");
    Shape shape = item.shape;
    if (is_new_axis) shape.insert(shape.begin() + axis, 1);
    parts.emplace_back(n.reshape(item, shape));
  }
  return typed(n.call("concat", parts, {{"axis", axis}}), type_of(items[0]));
}

}  // namespace

Value growing_sequence(int64_t position) { return sequence_value({.carried = position}); }

Value appended_item(const Value& sequence, int64_t position) {
  if (!sequence.sequence || sequence.sequence->carried != position || sequence.sequence->items.size() != 1) {
    fail(ErrorCode::kNotSupported, "a loop that carries a sequence is supported only if each turn appends one item");
  }
  return sequence.sequence->items[0];
}

Value grown_sequence(Node& n, const Value& initial, const Value& stack) {
  Arguments parts;
  for (const Value& item : sequence_items(n, sequence_in(initial))) {
    parts.emplace_back(n.reshape(item, concatenated({1}, item.shape)));
  }
  parts.emplace_back(stack);
  const Value whole = parts.size() == 1 ? stack : typed(n.call("concat", parts, {{"axis", 0}}), type_of(stack));
  return sequence_value({.cut = Sequence::Cut{whole}});
}

Converters sequence_converters() {
  return {
      {"ConcatFromSequence", concat_from_sequence},
      {"SequenceAt", sequence_at},
      {"SequenceConstruct", sequence_construct},
      {"SequenceEmpty", sequence_empty},
      {"SequenceErase", sequence_erase},
      {"SequenceInsert", sequence_insert},
      {"SequenceLength", [](Node& n) { return size_scalar(n, sequence_length(sequence_in(n.any_input(0)))); }},
      {"SplitToSequence", split_to_sequence},
  };
}

}  // namespace weft::onnx
