#include "core/dim.h"

#include <algorithm>
#include <cctype>
#include <iterator>

#include "core/archive.h"
#include "core/arithmetic.h"
#include "core/error.h"

namespace weft {
namespace {

// Far above what real models reach. They keep the work on a dimension bounded whatever a file asks for.
constexpr size_t kMaxSpelling = 16384;
constexpr size_t kMaxTerms = 64;
constexpr size_t kMaxFactors = 32;

void refuse_if(bool too_complex) {
  if (too_complex) fail(ErrorCode::kNotSupported, "a dimension's formula is too complex; use fixed sizes");
}

int64_t divide_down(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return checked_mul(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

bool is_identifier(const std::string& name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_word);
}

}  // namespace

/// What a polynomial can't express: a named size, or a function of two dimensions.
struct Dim::Atom {
  enum class Kind : uint8_t { kName, kSignedName, kFloorDiv, kMin, kMax, kBroadcast };

  Kind kind;
  std::string spelling;  // unambiguous, so it serves as the atom's identity and order
  std::string name{};
  Dim a{}, b{};

  static Dim commutative(Kind kind, std::string_view function, const Dim& a, const Dim& b) {
    if (to_string(b) < to_string(a)) return commutative(kind, function, b, a);
    return Dim(Atom{.kind = kind, .spelling = text("{}({}, {})", function, a, b), .a = a, .b = b});
  }

  /// Whether `dim` is among the things that this is the `function` of, so that adding it again changes nothing.
  static bool absorbs(const Dim& whole, Kind function, const Dim& dim) {
    const Atom* atom = whole.sole_atom();
    if (whole == dim) return true;
    return atom != nullptr && atom->kind == function &&
           (absorbs(atom->a, function, dim) || absorbs(atom->b, function, dim));
  }

  static Dim named(Kind kind, const std::string& name) {
    return Dim(Atom{.kind = kind, .spelling = is_identifier(name) ? name : quote(name), .name = name});
  }

  [[nodiscard]] bool is_name() const { return kind == Kind::kName || kind == Kind::kSignedName; }

  [[nodiscard]] bool never_negative() const {
    if (kind == Kind::kSignedName) return false;
    if (kind == Kind::kName || kind == Kind::kBroadcast) return true;
    return kind == Kind::kMax ? a.never_negative() || b.never_negative() : a.never_negative() && b.never_negative();
  }

  [[nodiscard]] int64_t evaluate(const Bindings& bindings) const {
    const int64_t x = a.evaluate(bindings);
    const int64_t y = b.evaluate(bindings);
    switch (kind) {
      case Kind::kFloorDiv: return divide_down(x, y);
      case Kind::kMin: return std::min(x, y);
      case Kind::kMax: return std::max(x, y);
      case Kind::kBroadcast: return x == 1 ? y : x;
      case Kind::kName:
      case Kind::kSignedName: break;
    }
    const auto bound = std::ranges::find(bindings, name, &Bindings::value_type::first);
    if (bound == bindings.end()) fail("no input gives the size {}", quote(name));
    return bound->second;
  }
};

struct Dim::Term {
  using Factor = std::shared_ptr<const Atom>;

  int64_t coefficient;
  std::vector<Factor> factors;  // sorted

  static bool before(const Factor& a, const Factor& b) { return a->spelling < b->spelling; }

  [[nodiscard]] bool is_like(const Term& other) const {
    return std::ranges::equal(factors, other.factors,
                              [](const Factor& a, const Factor& b) { return a == b || a->spelling == b->spelling; });
  }
  bool operator==(const Term& other) const { return coefficient == other.coefficient && is_like(other); }
};

Dim::Dim(int64_t constant, Terms terms) : constant_(constant) {
  std::ranges::sort(terms, [](const Term& a, const Term& b) {
    return std::ranges::lexicographical_compare(a.factors, b.factors, Term::before);
  });
  Terms merged;
  for (Term& term : terms) {
    refuse_if(term.factors.size() > kMaxFactors);
    if (term.factors.empty()) {
      constant_ = checked_add(constant_, term.coefficient);
    } else if (!merged.empty() && merged.back().is_like(term)) {
      merged.back().coefficient = checked_add(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  refuse_if(merged.size() > kMaxTerms);
  if (!merged.empty()) terms_ = std::make_shared<const Terms>(std::move(merged));
}

Dim::Dim(Atom atom) {
  refuse_if(atom.spelling.size() > kMaxSpelling);
  terms_ = std::make_shared<const Terms>(Terms{{1, {std::make_shared<const Atom>(std::move(atom))}}});
}

Dim Dim::named(const std::string& name) { return Atom::named(Atom::Kind::kName, name); }

Dim Dim::named_signed(const std::string& name) { return Atom::named(Atom::Kind::kSignedName, name); }

const std::string* Dim::name() const {
  const Atom* atom = sole_atom();
  return atom != nullptr && atom->is_name() ? &atom->name : nullptr;
}

std::vector<std::string> Dim::names() const {
  std::vector<std::string> names;
  if (!terms_) return names;
  for (const Term& term : *terms_) {
    for (const Term::Factor& atom : term.factors) {
      if (atom->is_name()) names.push_back(atom->name);
      for (const Dim* part : {&atom->a, &atom->b}) std::ranges::move(part->names(), std::back_inserter(names));
    }
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Dim::Formula Dim::formula() const {
  ensure(terms_ && name() == nullptr, "a dimension that is taken apart has parts");
  if (const Atom* atom = sole_atom()) {
    switch (atom->kind) {
      case Atom::Kind::kFloorDiv: return {Function::kFloorDiv, atom->a, atom->b};
      case Atom::Kind::kMin: return {Function::kMin, atom->a, atom->b};
      case Atom::Kind::kMax: return {Function::kMax, atom->a, atom->b};
      default: return {Function::kBroadcast, atom->a, atom->b};
    }
  }
  Terms terms = all_terms();
  Term last = std::move(terms.back());
  terms.pop_back();
  if (!terms.empty()) return {Function::kAdd, Dim(0, std::move(terms)), Dim(0, {last})};
  const Term factor = {1, {last.factors.back()}};
  last.factors.pop_back();
  return {Function::kMul, Dim(0, {last}), Dim(0, {factor})};
}

Dim::Terms Dim::all_terms() const {
  Terms terms = terms_ ? *terms_ : Terms{};
  if (constant_ != 0) terms.push_back({constant_, {}});
  return terms;
}

const Dim::Atom* Dim::sole_atom() const {
  if (!terms_ || terms_->size() != 1 || constant_ != 0) return nullptr;
  const Term& term = terms_->front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

bool Dim::never_negative() const {
  const auto holds = [](const Term& term) {
    return term.coefficient > 0 && std::ranges::all_of(term.factors, &Atom::never_negative);
  };
  return constant_ >= 0 && (!terms_ || std::ranges::all_of(*terms_, holds));
}

int64_t Dim::evaluate_terms(const Bindings& bindings) const {
  int64_t sum = constant_;
  for (const Term& term : *terms_) {
    int64_t product = term.coefficient;
    for (const auto& factor : term.factors) product = checked_mul(product, factor->evaluate(bindings));
    sum = checked_add(sum, product);
  }
  return sum;
}

bool operator==(const Dim& a, const Dim& b) {
  return a.constant_ == b.constant_ && (a.terms_ == b.terms_ || (a.terms_ && b.terms_ && *a.terms_ == *b.terms_));
}

Dim operator+(const Dim& a, const Dim& b) {
  if (!a.terms_ && !b.terms_) return checked_add(a.constant_, b.constant_);
  Dim::Terms terms = a.all_terms();
  std::ranges::move(b.all_terms(), std::back_inserter(terms));
  return {0, std::move(terms)};
}

Dim operator*(const Dim& a, const Dim& b) {
  if (!a.terms_ && !b.terms_) return checked_mul(a.constant_, b.constant_);
  Dim::Terms terms;
  for (const Dim::Term& x : a.all_terms()) {
    for (const Dim::Term& y : b.all_terms()) {
      terms.push_back({checked_mul(x.coefficient, y.coefficient), {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(terms.back().factors), Dim::Term::before);
    }
  }
  return {0, std::move(terms)};
}

Dim floor_div(const Dim& a, const Dim& b) {
  if (!a.terms_ && !b.terms_) return divide_down(a.constant_, b.constant_);
  if (b == 0) return 0;
  if (a == b) return 1;
  // Whatever `b` divides exactly moves out of the rounding. (Where b is zero, the result may then differ from zero.)
  Dim::Terms exact;
  if (const Dim::Terms divisor = b.all_terms(); divisor.size() == 1) {
    const auto& [coefficient, factors] = divisor[0];
    for (const Dim::Term& term : a.all_terms()) {
      if (!std::ranges::includes(term.factors, factors, Dim::Term::before)) continue;
      const int64_t times = divide_down(term.coefficient, coefficient);
      if (checked_mul(times, coefficient) != term.coefficient && !term.factors.empty()) continue;
      exact.push_back({times, {}});
      std::ranges::set_difference(term.factors, factors, std::back_inserter(exact.back().factors), Dim::Term::before);
    }
  }
  const Dim quotient(0, std::move(exact));
  const Dim rest = a - quotient * b;
  if (rest == 0 || (!rest.terms_ && !b.terms_)) return quotient;
  const auto operand = [](const Dim& dim) {
    return dim.terms_ && !dim.sole_atom() ? text("({})", dim) : to_string(dim);
  };
  const std::string spelling = text("floor({} / {})", operand(rest), operand(b));
  return quotient + Dim(Dim::Atom{.kind = Dim::Atom::Kind::kFloorDiv, .spelling = spelling, .a = rest, .b = b});
}

Dim min(const Dim& a, const Dim& b) {
  if (provably_at_most(a, b)) return a;
  if (provably_at_most(b, a)) return b;
  return Dim::Atom::commutative(Dim::Atom::Kind::kMin, "min", a, b);
}

Dim max(const Dim& a, const Dim& b) {
  if (provably_at_most(a, b)) return b;
  if (provably_at_most(b, a)) return a;
  return Dim::Atom::commutative(Dim::Atom::Kind::kMax, "max", a, b);
}

Dim broadcast(const Dim& a, const Dim& b) {
  using Atom = Dim::Atom;
  // Whether the result is `x` whenever the two broadcast at all.
  const auto decides = [](const Dim& x, const Dim& y) {
    if (y == 1 || (x.constant() && x != 1) || Atom::absorbs(x, Atom::Kind::kBroadcast, y)) return true;
    // x against min(x, n), as when a table of positions is cut to the input's length: y is 1 only if x is.
    const Atom* cut = y.sole_atom();
    return cut != nullptr && cut->kind == Atom::Kind::kMin &&
           ((cut->a == x && provably_at_most(1, cut->b)) || (cut->b == x && provably_at_most(1, cut->a)));
  };
  if (decides(a, b)) return a;
  if (decides(b, a)) return b;
  return Atom::commutative(Atom::Kind::kBroadcast, "broadcast", a, b);
}

bool provably_at_most(const Dim& a, const Dim& b) {
  using Atom = Dim::Atom;
  if (!a.terms_ && !b.terms_) return a.constant_ <= b.constant_;
  if ((b - a).never_negative() || Atom::absorbs(b, Atom::Kind::kMax, a)) return true;
  const Atom* atom = a.sole_atom();
  return atom != nullptr && atom->kind == Atom::Kind::kMin &&
         (provably_at_most(atom->a, b) || provably_at_most(atom->b, b));
}

void Codec<Dim>::write(ArchiveWriter& to, const Dim& from) { to.write(from.constant_, from.terms_); }

Dim Codec<Dim>::read(ArchiveReader& from) {
  Dim dim = from.read<int64_t>();
  dim.terms_ = from.read<decltype(dim.terms_)>();
  return dim;
}

std::string to_string(const Dim& dim) {
  if (!dim.terms_) return std::to_string(dim.constant_);
  std::string sum;
  for (const auto& [coefficient, factors] : dim.all_terms()) {
    std::vector<std::string> parts;
    const std::string magnitude = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (magnitude != "1" || factors.empty()) parts.push_back(magnitude);
    for (const auto& factor : factors) parts.push_back(factor->spelling);
    if (coefficient < 0) sum += sum.empty() ? "-" : " - ";
    if (coefficient > 0 && !sum.empty()) sum += " + ";
    sum += join(parts, " * ");
  }
  return sum;
}

}  // namespace weft
