#include "formats/webnn/constants.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "formats/model_folder.h"
#include "formats/webnn/document.h"

namespace weft::webnn {
namespace {

Tensor from_bytes(const Place& place, DataType type, const Extents& extents, const json::Bytes& bytes) {
  return within(place, [&] { return stored_tensor(type, extents, bytes, nullptr); });
}

json::Bytes from_base64(const json::Value& encoded) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string_view digits = encoded.string();
  json::Bytes bytes;
  size_t bits = 0;
  unsigned bit_count = 0;
  for (const char digit : digits.substr(0, digits.find_last_not_of('=') + 1)) {
    const size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) encoded.place.reject("the data is not base64");
    bits = (bits << 6U) | value;
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes.push_back(static_cast<std::byte>(bits >> bit_count));
  }
  return bytes;
}

/// 0.1 for 0.1F, rather than 0.10000000149011612.
double with_fewest_digits(float value) {
  const std::string digits = text("{}", value);
  double shortened = value;
  std::from_chars(digits.data(), digits.data() + digits.size(), shortened);
  return static_cast<float>(shortened) == value ? shortened : value;
}

}  // namespace

Tensor read_inline(const json::Value& init, DataType type, const Extents& extents) {
  const json::Value& kind = init["kind"];
  if (kind.string() == "inlineBytes") return from_bytes(init.place, type, extents, init["bytes"].bytes());
  if (kind.string() != "scalar") kind.reject_as_not("weights, scalar or inlineBytes");
  if (is_packed(type)) init.place.reject("a scalar can't fill a constant of {}; give its bytes", type);
  const Number value = init["value"].number();
  const Tensor tensor(type, extents);
  with_type(type, [&]<typename T>(T) { std::ranges::fill(tensor.elements<T>(), value.as<T>()); });
  return tensor;
}

Tensor read_constant_node(const json::Value& options) {
  const json::Value* shape = options.find("shape");
  return from_bytes(options["data"].place, parse_data_type(options["dataType"]),
                    shape != nullptr ? shape->counts() : Extents(), from_base64(options["data"]));
}

std::optional<Number> fill_value(const Tensor& tensor) {
  if (is_packed(tensor.type()) || tensor.size() == 0) return std::nullopt;
  const int64_t width = byte_size(tensor.type());
  if (std::memcmp(tensor.data(), tensor.data() + width, tensor.byte_size() - width) != 0) return std::nullopt;
  const Number first = tensor.at(0);
  if (!is_float(tensor.type())) return std::abs(first.as<double>()) <= 0x1p24 ? std::optional(first) : std::nullopt;
  if (!std::isfinite(first.as<double>())) return std::nullopt;
  return with_fewest_digits(first.as<float>());
}

json::Value write_inline(const Tensor& tensor) {
  if (const std::optional<Number> value = fill_value(tensor)) {
    return {json::Object{{"kind", {"scalar"}}, {"value", {*value}}}};
  }
  json::Object members = {{"kind", {"inlineBytes"}}};
  members.push_back({"bytes", {json::Bytes(tensor.data(), tensor.data() + tensor.byte_size())}});
  return {std::move(members)};
}

}  // namespace weft::webnn
