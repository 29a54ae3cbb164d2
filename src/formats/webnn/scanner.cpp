#include "formats/webnn/scanner.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <system_error>
#include <utility>

#include "formats/webnn/document.h"

namespace weft::webnn {
namespace {

bool is_beyond_ascii(char letter) { return static_cast<unsigned char>(letter) >= 0x80; }

/// The number, if all of `digits` spell one that T can hold.
template <typename T>
std::optional<Number> parse_as(std::string_view digits) {
  T value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(Number(value)) : std::nullopt;
}

}  // namespace

bool Scanner::at_name() const { return !at_end() && (starts_name(rest_[0]) || is_beyond_ascii(rest_[0])); }

bool Scanner::at_number() const {
  const size_t first = at("-") ? 1 : 0;
  return first < rest_.size() && rest_[first] >= '0' && rest_[first] <= '9';
}

bool Scanner::accept(std::string_view token) {
  if (!at(token)) return false;
  advance(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) reject_as_not(quote(token));
}

json::Value Scanner::name() {
  if (!at_name()) reject_as_not("a name");
  const Place start = place();
  return {std::string(advance(name_length())), start};
}

json::Value Scanner::string() {
  if (!at("\"")) reject_as_not("a string");
  const Place start = place();
  std::string contents;
  for (size_t i = 1; i < rest_.size(); ++i) {
    if (rest_[i] == '"') {
      advance(i + 1);
      return {std::move(contents), start};
    }
    if (const std::string_view pair = rest_.substr(i, 2); pair == "\\\"" || pair == "\\\\") ++i;
    contents += rest_[i];
  }
  start.reject("the string has no closing quote");
}

json::Value Scanner::number() {
  if (!at_number()) reject_as_not("a number");
  const Place start = place();
  const std::string_view digits = advance(std::min(rest_.find_first_not_of("0123456789.eE+-"), rest_.size()));
  std::optional<Number> value = digits == "-0" ? Number(-0.0) : parse_as<int64_t>(digits);
  if (!value) value = parse_as<uint64_t>(digits);
  if (!value) value = parse_as<double>(digits);
  if (!value) start.reject("the number {} is malformed or out of range", digits.substr(0, 40));
  return {*value, start};
}

void Scanner::reject_as_not(std::string_view expected) const {
  if (at_end()) place().reject("expected {}, but the file ends", expected);
  const size_t length = at_name() || at_number() ? std::min<size_t>(name_length(), 40) : 1;
  place().reject("expected {}, but found {}", expected, quote(rest_.substr(0, length)));
}

std::string_view Scanner::advance(size_t length) {
  const std::string_view token = rest_.substr(0, length);
  rest_.remove_prefix(length);
  while (true) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!at("#")) return token;
    const std::string_view comment = rest_.substr(0, rest_.find('\n'));
    if (comment.starts_with(kExtrasComment)) extras_ = comment.substr(kExtrasComment.size());
    rest_.remove_prefix(comment.size());
  }
}

/// Beyond the grammar, a name may hold "::", which rustnn rewrites before it parses, and letters of any script.
size_t Scanner::name_length() const {
  size_t length = 1;
  while (length < rest_.size()) {
    if (rest_.substr(length, 2) == "::") {
      length += 2;
    } else if (continues_name(rest_[length]) || is_beyond_ascii(rest_[length])) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

}  // namespace weft::webnn
