#include "formats/webnn/sizes.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>
#include <system_error>

namespace weft::webnn {
namespace {

/// Reads what to_string(Dim) writes, and plain arithmetic such as `(h + 1) / 2`, in which division rounds down.
class FormulaParser {
 public:
  using Names = std::map<std::string, Dim, std::less<>>;

  FormulaParser(std::string_view formula, const Names& names) : rest_(formula), names_(names) {}

  Dim whole() {
    Dim result = sum(0);
    expect(rest_.empty());
    return result;
  }

 private:
  static void expect(bool holds) {
    if (!holds) fail(ErrorCode::kInvalidFile, "it is neither an input's size nor a formula over those");
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Dim sum(int depth) {
    Dim result = product(depth);
    while (true) {
      const bool adds = accept("+");
      if (!adds && !accept("-")) return result;
      result = adds ? result + product(depth) : result - product(depth);
    }
  }

  Dim product(int depth) {
    Dim result = factor(depth);
    while (true) {
      const bool multiplies = accept("*");
      if (!multiplies && !accept("//") && !accept("/")) return result;
      result = multiplies ? result * factor(depth) : floor_div(result, factor(depth));
    }
  }

  Dim factor(int depth) {
    constexpr int kMaxDepth = 256;  // each strided layer of a network adds two
    if (++depth > kMaxDepth) fail(ErrorCode::kNotSupported, "it is nested more than {} deep", kMaxDepth);
    const auto argument = [&](std::string_view end) {
      Dim result = sum(depth);
      expect(accept(end));
      return result;
    };
    if (accept("-")) return -factor(depth);
    if (accept("(") || accept("floor(")) return argument(")");
    for (const std::string_view function : {"min(", "max(", "broadcast("}) {
      if (!accept(function)) continue;
      const Dim a = argument(",");
      const Dim b = argument(")");
      if (function == "broadcast(") return broadcast(a, b);
      return function == "min(" ? min(a, b) : max(a, b);
    }
    return rest_.starts_with('"') ? quoted_name() : word();
  }

  Dim quoted_name() {
    const auto found = std::ranges::find_if(names_, [&](const auto& entry) { return accept(quote(entry.first)); });
    expect(found != names_.end());
    return found->second;
  }

  /// A name or a number.
  Dim word() {
    const std::string_view token = rest_.substr(0, rest_.find_first_of(" +-*/(),"));
    rest_.remove_prefix(token.size());
    if (const auto found = names_.find(token); found != names_.end()) return found->second;
    int64_t number = 0;
    const auto [stop, error] = std::from_chars(token.data(), rest_.data(), number);
    expect(error == std::errc() && stop == rest_.data());
    return number;
  }

  std::string_view rest_;
  const Names& names_;
};

}  // namespace

std::optional<Dim> SizeReader::find(const json::Value& size) const {
  if (!size.is<json::Object>()) return size.integer();
  try {
    return named(size["name"].string());
  } catch (const Error&) {
    return std::nullopt;
  }
}

Dim SizeReader::read(const json::Value& size) const {
  if (!size.is<json::Object>()) return size.integer();
  const std::string& name = size["name"].string();
  try {
    return named(name);
  } catch (const Error& error) {
    throw error.within(text("{}: the size {}", size.place, quote(name.substr(0, 100))));
  }
}

Dim SizeReader::named(const std::string& name) const {
  const auto found = known_.find(name);
  return found != known_.end() ? found->second : FormulaParser(name, known_).whole();
}

SizeWriter::SizeWriter(const Signature& signature, int64_t max_size) : bounds_(signature.bounds) {
  if (max_size < 0 || max_size > kUnbounded) {
    fail("the bound for named sizes is {}, but must be from 1 to {}", max_size, kUnbounded);
  }
  for (const Port& input : signature.inputs) {
    for (const Dim& size : input.descriptor.shape) {
      if (size.name() != nullptr && !is_bound(*size.name())) {
        bounds_.emplace_back(*size.name(), max_size != 0 ? max_size : kUnbounded);
      }
    }
  }
}

json::Value SizeWriter::write(const Dim& size) const {
  if (const std::optional<int64_t> fixed = size.constant()) return {Number(*fixed)};
  std::string name = size.name() != nullptr ? *size.name() : to_string(size);
  // Exporters name sizes like formulas, as in "past + 1", so a real formula may have to stand apart.
  while (size.name() == nullptr && is_bound(name)) name = text("({})", name);
  const double most = std::clamp<double>(range(size).second, 1, kUnbounded);
  return {json::Object{{"name", {name}}, {"maxSize", {Number(static_cast<int64_t>(most))}}}};
}

json::Value SizeWriter::write(const Shape& sizes) const {
  json::List items;
  for (const Dim& size : sizes) items.push_back(write(size));
  return {std::move(items)};
}

bool SizeWriter::is_bound(const std::string& name) const {
  return std::ranges::count(bounds_, name, &Bindings::value_type::first) > 0;
}

std::pair<double, double> SizeWriter::range(const Dim& size) const {
  if (size.constant() || size.name() != nullptr) {
    const auto most = static_cast<double>(size.evaluate(bounds_));
    return {size.constant() ? most : 0, most};
  }
  const auto [function, x, y] = size.formula();
  const auto [a, b] = range(x);
  const auto [c, d] = range(y);
  // Far past any bound, yet small enough that no product is infinite.
  const auto spanning = [](std::initializer_list<double> values) -> std::pair<double, double> {
    return {std::max(std::min(values), -1e100), std::min(std::max(values), 1e100)};
  };
  switch (function) {
    using enum Dim::Function;
    case kAdd: return {a + c, b + d};
    case kMul: return spanning({a * c, a * d, b * c, b * d});
    case kFloorDiv:
      return c > 0 && c == d ? spanning({std::floor(a / c), std::floor(b / c)}) : spanning({a, b, -a, -b});
    case kMin: return {std::min(a, c), std::min(b, d)};
    case kMax: return {std::max(a, c), std::max(b, d)};
    case kBroadcast: break;
  }
  return {std::min(a, c), std::max(b, d)};
}

}  // namespace weft::webnn
