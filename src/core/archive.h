// Turns the library's own objects into bytes and back. Only the same build can read them.
//
// Plain structs need no code: their members are found by structured bindings. A class has a Codec of its own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/tensor.h"

namespace weft {

using ByteSpans = std::vector<std::span<const std::byte>>;

/// Makes a description. The tensors' contents stay where they are, and are only listed.
class ArchiveWriter {
 public:
  template <typename... T>
  void write(const T&... values) {
    (Codec<T>::write(*this, values), ...);
  }
  void write_bytes(const void* bytes, size_t count) { description_.append(static_cast<const char*>(bytes), count); }
  /// Numbers an object that others may point to as well. Returns whether it is new, and so has to follow.
  bool write_pointer(const void* object);
  void write_contents(const Tensor& tensor);

  [[nodiscard]] std::span<const std::byte> description() const { return std::as_bytes(std::span(description_)); }
  /// A reader is given them in this order, each padded to kAlignment.
  [[nodiscard]] const ByteSpans& contents() const { return contents_; }

 private:
  std::string description_;
  std::map<const void*, uint32_t> numbers_;
  std::map<std::pair<const void*, int64_t>, int64_t> offsets_;
  ByteSpans contents_;
  int64_t content_bytes_ = 0;
};

class ArchiveReader {
 public:
  /// The tensors that it reads point into `contents`, and keep `owner` alive.
  ArchiveReader(std::span<const std::byte> description, std::span<const std::byte> contents,
                std::shared_ptr<const void> owner)
      : description_(description), all_contents_(contents), owner_(std::move(owner)) {}

  template <typename T>
  T read() {
    return Codec<T>::read(*this);
  }
  void read_bytes(void* bytes, size_t count);
  /// A number of items to come, each of which takes at least a byte.
  size_t read_count();
  /// `make` reads the object if it is new.
  template <typename T, typename Make>
  std::shared_ptr<T> read_pointer(Make make) {
    const auto number = read<uint32_t>();
    if (number == objects_.size()) {
      objects_.emplace_back();
      std::shared_ptr<const void> object = make();
      objects_[number] = std::move(object);
    }
    expect(number < objects_.size());
    return std::static_pointer_cast<T>(std::const_pointer_cast<void>(objects_[number]));
  }
  std::shared_ptr<std::byte> read_contents(int64_t bytes);

  /// Those of the tensors so far, as the writer listed them.
  [[nodiscard]] const ByteSpans& contents() const { return contents_; }

  static void expect(bool is_sound);

 private:
  std::span<const std::byte> description_, all_contents_;
  std::shared_ptr<const void> owner_;
  std::vector<std::shared_ptr<const void>> objects_ = {nullptr};
  ByteSpans contents_;
  int64_t content_bytes_ = 0;
};

/// Declares the Codec of a class, whose functions its own file then defines.
#define WEFTNN_DECLARE_CODEC(Type)                             \
  template <>                                                  \
  struct Codec<Type> {                                         \
    using Subject = Type;                                      \
    static void write(ArchiveWriter& to, const Subject& from); \
    static Subject read(ArchiveReader& from);                  \
  }

WEFTNN_DECLARE_CODEC(std::string);
WEFTNN_DECLARE_CODEC(Number);
WEFTNN_DECLARE_CODEC(Dim);
WEFTNN_DECLARE_CODEC(Tensor);

namespace detail {

struct AnyMember {
  template <typename T>
  operator T() const&;
};

template <typename T, size_t... kIndex>
constexpr bool takes(std::index_sequence<kIndex...> /*indices*/) {
  return requires { T{(static_cast<void>(kIndex), AnyMember())...}; };
}
/// The most initializers that T takes.
template <typename T, size_t kAtMost = 6>
constexpr size_t member_count() {
  if constexpr (takes<T>(std::make_index_sequence<kAtMost>())) {
    return kAtMost;
  } else {
    return member_count<T, kAtMost - 1>();
  }
}

template <typename T>
auto members(const T& value) {
  constexpr size_t kCount = member_count<T>();
  // clang-format off
  if constexpr (kCount == 0) { static_assert(std::is_empty_v<T>); return std::tie(); }
  if constexpr (kCount == 1) { const auto& [a] = value; return std::tie(a); }
  if constexpr (kCount == 2) { const auto& [a, b] = value; return std::tie(a, b); }
  if constexpr (kCount == 3) { const auto& [a, b, c] = value; return std::tie(a, b, c); }
  if constexpr (kCount == 4) { const auto& [a, b, c, d] = value; return std::tie(a, b, c, d); }
  if constexpr (kCount == 5) { const auto& [a, b, c, d, e] = value; return std::tie(a, b, c, d, e); }
  if constexpr (kCount == 6) { const auto& [a, b, c, d, e, f] = value; return std::tie(a, b, c, d, e, f); }
  // clang-format on
}
template <typename A, typename B>
auto members(const std::pair<A, B>& pair) {
  return std::tie(pair.first, pair.second);
}
template <typename T, size_t kCount>
auto members(const std::array<T, kCount>& items) {
  return std::apply([](const auto&... item) { return std::tie(item...); }, items);
}

}  // namespace detail

template <typename T>
struct Codec {
  static void write(ArchiveWriter& to, const T& value) {
    std::apply([&](const auto&... member) { to.write(member...); }, detail::members(value));
  }
  static T read(ArchiveReader& from) {
    using Members = decltype(detail::members(std::declval<T>()));
    return [&]<typename... Member>(std::tuple<const Member&...>*) {
      return T{from.read<Member>()...};
    }(static_cast<Members*>(nullptr));
  }
};

template <typename T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
struct Codec<T> {
  static void write(ArchiveWriter& to, T value) { to.write_bytes(&value, sizeof value); }
  static T read(ArchiveReader& from) {
    T value;
    from.read_bytes(&value, sizeof value);
    return value;
  }
};

template <typename List>
  requires requires(List items) { items.pop_back(); }
struct Codec<List> {
  using T = typename List::value_type;

  static void write(ArchiveWriter& to, const List& items) {
    to.write(items.size());
    for (const T& item : items) to.write(item);
  }
  static List read(ArchiveReader& from) {
    const size_t count = from.read_count();
    List items;
    items.reserve(count);
    while (items.size() < count) items.push_back(from.read<T>());
    return items;
  }
};

template <typename T>
struct Codec<std::optional<T>> {
  static void write(ArchiveWriter& to, const std::optional<T>& value) {
    to.write(value.has_value());
    if (value) to.write(*value);
  }
  static std::optional<T> read(ArchiveReader& from) {
    return from.read<bool>() ? std::optional(from.read<T>()) : std::nullopt;
  }
};

template <typename... T>
struct Codec<std::variant<T...>> {
  using Variant = std::variant<T...>;

  static void write(ArchiveWriter& to, const Variant& value) {
    to.write(static_cast<uint8_t>(value.index()));
    std::visit([&](const auto& held) { to.write(held); }, value);
  }
  static Variant read(ArchiveReader& from) {
    const auto index = from.read<uint8_t>();
    ArchiveReader::expect(index < sizeof...(T));
    return std::array{read_as<T>...}[index](from);
  }
  template <typename Held>
  static Variant read_as(ArchiveReader& from) {
    return Variant(std::in_place_type<Held>, from.read<Held>());
  }
};

template <typename T>
struct Codec<std::shared_ptr<const T>> {
  static void write(ArchiveWriter& to, const std::shared_ptr<const T>& pointer) {
    if (to.write_pointer(pointer.get())) to.write(*pointer);
  }
  static std::shared_ptr<const T> read(ArchiveReader& from) {
    return from.read_pointer<const T>([&] { return std::make_shared<const T>(from.read<T>()); });
  }
};

}  // namespace weft
