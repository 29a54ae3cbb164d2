#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace weft {

/// How a type is saved: see core/archive.h.
template <typename T>
struct Codec;

/// The values of a graph's named sizes in one run.
using Bindings = std::vector<std::pair<std::string, int64_t>>;

/// An integer that may depend on named sizes, such as `12 * batch` or `(height - 1) / 2 + 1`.
///
/// It is a polynomial in canonical form, so equal dimensions usually compare equal. The converse always holds: `a == b`
/// means equal under every binding, while `a != b` only means that this was not proved. Arithmetic that overflows
/// throws.
class Dim {
 public:
  enum class Function : uint8_t { kAdd, kMul, kFloorDiv, kMin, kMax, kBroadcast };
  struct Formula;

  Dim() = default;
  Dim(int64_t value) : constant_(value) {}
  /// A size, which is never negative.
  static Dim named(const std::string& name);
  /// Any integer, as a tensor may hold.
  static Dim named_signed(const std::string& name);

  /// The value, if it depends on no named size.
  [[nodiscard]] std::optional<int64_t> constant() const { return terms_ ? std::nullopt : std::optional(constant_); }
  /// The name, if this is one named size and nothing else.
  [[nodiscard]] const std::string* name() const;
  /// The last step in computing this, which must be neither a constant nor a name.
  [[nodiscard]] Formula formula() const;
  /// Every name that it depends on, once each.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] int64_t evaluate(const Bindings& bindings) const {
    return terms_ ? evaluate_terms(bindings) : constant_;
  }

  friend bool operator==(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a) { return a * -1; }
  friend Dim operator-(const Dim& a, const Dim& b) { return a + -b; }
  /// Rounds down. Division by zero gives zero.
  friend Dim floor_div(const Dim& a, const Dim& b);
  friend Dim ceil_div(const Dim& a, const Dim& b) { return floor_div(a + b - 1, b); }
  friend Dim min(const Dim& a, const Dim& b);
  friend Dim max(const Dim& a, const Dim& b);
  /// The size that `a` and `b` broadcast to, provided that they do; the caller checks that.
  friend Dim broadcast(const Dim& a, const Dim& b);
  /// True only if a <= b under every binding.
  friend bool provably_at_most(const Dim& a, const Dim& b);
  friend std::string to_string(const Dim& dim);

 private:
  friend struct Codec<Dim>;

  struct Atom;
  struct Term;
  using Terms = std::vector<Term>;

  Dim(int64_t constant, Terms terms);
  explicit Dim(Atom atom);

  /// Every term, with the constant as one that has no factors.
  [[nodiscard]] Terms all_terms() const;
  [[nodiscard]] const Atom* sole_atom() const;
  [[nodiscard]] bool never_negative() const;
  [[nodiscard]] int64_t evaluate_terms(const Bindings& bindings) const;

  int64_t constant_ = 0;
  std::shared_ptr<const Terms> terms_;  // null for a constant, which therefore never allocates
};

struct Dim::Formula {
  Function function;
  Dim a, b;
};

}  // namespace weft
