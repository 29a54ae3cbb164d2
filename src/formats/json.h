// JSON values that remember where they were read, so that an error in their meaning has a line and a column too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/number.h"
#include "core/shape.h"
#include "formats/text_file.h"

namespace weft::json {

/// Refuses a list or an object that has too many others, `depth`, around it.
void check_depth(size_t depth, const Place& place);

struct Value;
struct Member;
using List = std::vector<Value>;
using Object = std::vector<Member>;  ///< In the file's order.
/// A list under the key "bytes", which would otherwise take 50 times the memory.
using Bytes = std::vector<std::byte>;

/// Accessors throw, with the place, unless the value is what they ask for.
struct Value {
  std::variant<std::monostate, bool, Number, std::string, List, Object, Bytes> data;
  Place place{};

  template <typename T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(data);
  }
  [[nodiscard]] bool is_null() const { return is<std::monostate>(); }

  [[nodiscard]] Number number() const { return get<Number>("a number"); }
  [[nodiscard]] int64_t integer() const;
  /// An integer that is not negative.
  [[nodiscard]] int64_t count() const;
  [[nodiscard]] Extents counts() const;
  [[nodiscard]] std::byte byte() const;
  [[nodiscard]] const std::string& string() const { return get<std::string>("a string"); }
  [[nodiscard]] const List& list() const { return get<List>("a list"); }
  [[nodiscard]] const Object& object() const { return get<Object>("an object"); }
  [[nodiscard]] const Bytes& bytes() const { return get<Bytes>("a list of bytes"); }

  /// A member of an object.
  const Value& operator[](std::string_view key) const;
  /// Null if the member is absent or null.
  [[nodiscard]] const Value* find(std::string_view key) const;
  /// Likewise, but empty.
  [[nodiscard]] const List& list_or_empty(std::string_view key) const;
  [[nodiscard]] const Object& object_or_empty(std::string_view key) const;

  [[noreturn]] void reject_as_not(std::string_view expected) const;

 private:
  template <typename T>
  [[nodiscard]] const T& get(std::string_view expected) const {
    if (!is<T>()) reject_as_not(expected);
    return std::get<T>(data);
  }
};

struct Member {
  std::string key;
  Value value;
};

/// `part` lies in the file's text.
Value parse(const TextFile& file, std::string_view part);
inline Value parse(const TextFile& file) { return parse(file, file.text()); }

/// With U+FFFD for the bytes that are not.
std::string valid_utf8(std::string_view string);
/// As a JSON string, in valid UTF-8.
std::string quoted(std::string_view string);
/// On one line. Numbers must be finite.
std::string print(const Value& value, std::string (*quote_string)(std::string_view) = quoted);

template <typename Items>
Value list_of(const Items& items) {
  List list;
  for (const auto& item : items) list.push_back({item});
  return {std::move(list)};
}

}  // namespace weft::json
