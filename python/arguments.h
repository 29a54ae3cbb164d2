// Plain Python values as arguments. Errors call the value `subject`.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "arrays.h"
#include "boundary.h"
#include "core/shape.h"

namespace weft::python {

/// Throws, saying what `value` is and what is `allowed`.
[[noreturn]] void refuse(nb::handle value, std::string_view subject, std::string_view allowed);

std::string parse_string(nb::handle value, std::string_view subject);
std::filesystem::path parse_path(nb::handle value);
bool is_flag(nb::handle value);
bool parse_flag(nb::handle value, std::string_view subject);
int64_t parse_integer(nb::handle value, std::string_view subject);

/// A list, a tuple, an array or any other sequence but a string.
bool is_list(nb::handle value);

/// `parse_item` takes an item and its subject.
template <typename ParseItem>
auto parse_list(nb::handle value, std::string_view subject, ParseItem parse_item) {
  if (!is_list(value)) refuse(value, subject, "a list");
  std::vector<decltype(parse_item(value, subject))> items;
  for (const nb::handle item : value) items.push_back(parse_item(item, text("{}[{}]", subject, items.size())));
  return items;
}

inline Extents parse_extents(nb::handle value, std::string_view subject) {
  const std::vector<int64_t> sizes = parse_list(value, subject, parse_integer);
  return {sizes.begin(), sizes.end()};
}

/// Any mapping, such as a tokenizer's result or an .npz file, as a dict. `values` says what it should hold.
nb::dict parse_dict(nb::handle value, std::string_view subject, std::string_view values);

/// Whether `value` is bytes, a bytearray or a memoryview.
bool is_bytes(nb::handle value);
BorrowedTensor borrow_bytes(nb::handle value);

struct ConstantData {
  DataType type;
  Extents extents;
  BorrowedTensor source;  ///< Only its bytes count. Whoever takes them checks their length.
};

/// The arguments of GraphBuilder.constant. `dtype` and `shape` may be None.
ConstantData parse_constant(nb::handle data, nb::handle dtype, nb::handle shape);

template <typename Class>
Class& parse_object(nb::handle value, std::string_view subject, std::string_view allowed) {
  if (!nb::isinstance<Class>(value) || !nb::inst_ready(value)) refuse(value, subject, allowed);
  return *nb::inst_ptr<Class>(value);
}

template <typename Range, typename Convert>
nb::tuple to_tuple(const Range& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

inline nb::tuple to_tuple(const Extents& extents) {
  return to_tuple(extents, [](int64_t extent) { return extent; });
}

}  // namespace weft::python
