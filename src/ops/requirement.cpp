#include "ops/requirement.h"

#include <array>

#include "core/error.h"

namespace weft {
namespace {

bool holds(int64_t found, Relation relation, int64_t limit) {
  switch (relation) {
    case Relation::kAtLeast: return found >= limit;
    case Relation::kAtMost: return found <= limit;
    case Relation::kBroadcastsTo: return found == limit || found == 1;
    case Relation::kEquals: break;
  }
  return found == limit;
}

std::string describe(const Dim& dim, int64_t value) {
  return dim.constant() ? text("{}", value) : text("{} ({})", value, dim);
}

}  // namespace

std::optional<bool> Requirement::decide() const {
  if (found.constant() && limit.constant()) return holds(found.evaluate({}), relation, limit.evaluate({}));
  const bool proved = found == limit || (relation == Relation::kAtLeast && provably_at_most(limit, found)) ||
                      (relation == Relation::kAtMost && provably_at_most(found, limit)) ||
                      (relation == Relation::kBroadcastsTo && found == 1);
  return proved ? std::optional(true) : std::nullopt;
}

void Requirement::check(const Bindings& bindings) const {
  constexpr std::array kWording = {"", "at least ", "at most ", "1 or "};
  const int64_t found_value = found.evaluate(bindings);
  const int64_t limit_value = limit.evaluate(bindings);
  if (holds(found_value, relation, limit_value)) return;
  fail("{} is {}, but must be {}{}", subject, describe(found, found_value), kWording[static_cast<size_t>(relation)],
       describe(limit, limit_value));
}

}  // namespace weft
