#include "formats/json.h"

#include <algorithm>

namespace weft::json {

void check_depth(size_t depth, const Place& place) {
  constexpr size_t kMaxDepth = 32;  // the formats need 6
  if (depth >= kMaxDepth) place.reject("lists and objects are nested more than {} deep", kMaxDepth);
}

int64_t Value::integer() const {
  if (!is<Number>() || static_cast<double>(number().as<int64_t>()) != number().as<double>()) {
    reject_as_not("an integer");
  }
  return number().as<int64_t>();
}

int64_t Value::count() const {
  if (integer() < 0) reject_as_not("an integer of 0 or more");
  return integer();
}

Extents Value::counts() const {
  Extents items;
  for (const Value& item : list()) items.push_back(item.count());
  return items;
}

std::byte Value::byte() const {
  if (integer() < 0 || integer() > 255) reject_as_not("a byte, from 0 to 255");
  return static_cast<std::byte>(integer());
}

const Value& Value::operator[](std::string_view key) const {
  const Value* member = find(key);
  if (member == nullptr) place.reject("{} is missing", quote(key));
  return *member;
}

const Value* Value::find(std::string_view key) const {
  const auto found = std::ranges::find(object(), key, &Member::key);
  return found == object().end() || found->value.is_null() ? nullptr : &found->value;
}

const List& Value::list_or_empty(std::string_view key) const {
  static const List empty;
  return find(key) != nullptr ? (*this)[key].list() : empty;
}

const Object& Value::object_or_empty(std::string_view key) const {
  static const Object empty;
  return find(key) != nullptr ? (*this)[key].object() : empty;
}

void Value::reject_as_not(std::string_view expected) const {
  const auto describe = [&]() -> std::string {
    if (is<Object>()) return "an object";
    if (is<List>() || is<Bytes>()) return "a list";
    return print(*this, quote);
  };
  place.reject("expected {}, but found {}", expected, describe());
}

std::string print(const Value& value, std::string (*quote_string)(std::string_view)) {
  const auto enclose = [](char open, const auto& items, const auto& print_item, char close) {
    std::string printed(1, open);
    for (const auto& item : items) {
      if (printed.size() > 1) printed += ", ";
      printed += print_item(item);
    }
    printed += close;
    return printed;
  };
  const auto print_value = [&](const Value& item) { return print(item, quote_string); };
  const auto print_member = [&](const Member& item) { return quote_string(item.key) + ": " + print_value(item.value); };
  const auto print_byte = [](std::byte item) { return std::to_string(std::to_integer<int>(item)); };

  if (value.is_null()) return "null";
  if (value.is<bool>()) return std::get<bool>(value.data) ? "true" : "false";
  if (value.is<std::string>()) return quote_string(value.string());
  if (value.is<List>()) return enclose('[', value.list(), print_value, ']');
  if (value.is<Object>()) return enclose('{', value.object(), print_member, '}');
  if (value.is<Bytes>()) return enclose('[', value.bytes(), print_byte, ']');
  const std::string digits = to_string(value.number());
  return digits == "-0" ? "-0.0" : digits;  // as an integer, it would lose its sign
}

}  // namespace weft::json
