#include "ops/check.h"

#include <algorithm>

#include "primitives/build.h"

namespace weft {

void Check::keep(Requirement requirement) {
  if (requirement.decide().has_value()) requirement.check({});
  requirement.subject = text("{}: {}", place(), requirement.subject);
  requirements_.push_back(std::move(requirement));
}

int Check::axis() const {
  const int64_t axis = integer("axis");
  if (axis >= input().rank()) fail("axis is {}, but must be less than the input's rank, {}", axis, input().rank());
  return static_cast<int>(axis);
}

Axes Check::distinct_axes(std::string_view name, Axes fallback) const {
  if (has_option(name)) {
    const Extents axes = integers(name);
    for (const int64_t axis : axes) {
      if (axis >= input().rank()) {
        fail("{} is {}, but each item must be less than the input's rank, {}", name, axes, input().rank());
      }
      if (std::ranges::count(axes, axis) > 1) fail("{} is {}, but must not repeat an axis", name, axes);
    }
  }
  return axes_or(name, std::move(fallback));
}

const Shape& Check::list(std::string_view name, int64_t least) {
  const Shape& items = sizes(name);
  for (size_t i = 0; i < items.size(); ++i) require(items[i], Relation::kAtLeast, least, "{}[{}]", name, i);
  return items;
}

const Shape& Check::list(std::string_view name, int64_t least, int length) {
  if (std::ssize(sizes(name)) != length) fail("{} is {}, but must have a length of {}", name, sizes(name), length);
  return list(name, least);
}

void Check::require_shape(std::string_view name, const Shape& shape) {
  if (!has_operand(name)) return;
  const Shape& found = operand(name).shape;
  if (found.size() != shape.size()) fail("{} has the shape {}, but must have {}", name, found, shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(found[axis], Relation::kEquals, shape[axis], "dimension {} of {} {}", axis, name, found);
  }
}

void Check::require_broadcast(std::string_view subject, const Shape& from, const Shape& to) {
  if (from.size() > to.size()) fail("{} {} has too many dimensions to broadcast to {}", subject, from, to);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    require(from[axis], Relation::kBroadcastsTo, to[to.size() - from.size() + axis],
            "dimension {} of {} {}, which is broadcast to {},", axis, subject, from, to);
  }
}

Shape Check::broadcast_operands() {
  Shape shape;
  for (const Descriptor* operand : operands_) shape = prim::broadcast_shapes(shape, operand->shape);
  for (size_t i = 0; i < operands_.size(); ++i) require_broadcast(op->operands[i].name, operands_[i]->shape, shape);
  return shape;
}

Extents fixed_sizes(const Shape& sizes, std::string_view subject) {
  const std::optional<Extents> extents = constant_extents(sizes);
  if (!extents) fail(ErrorCode::kNotSupported, "{} is {}, but only fixed sizes are supported there", subject, sizes);
  return *extents;
}

Descriptors like_input(Check& check) { return {check.input()}; }

Descriptors like_broadcast(Check& check) { return {{check.operands().back()->type, check.broadcast_operands()}}; }

}  // namespace weft
