#include "formats/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/system.h"
#include "formats/replace_file.h"
#include "formats/text_file.h"

namespace weft::npy {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

template <typename... Args>
[[noreturn]] void reject(std::string_view pattern, const Args&... args) {
  fail(ErrorCode::kInvalidFile, pattern, args...);
}

/// NumPy's kind and size, as in "f4".
std::string type_code(DataType type) { return text("{}{}", to_string(type).front(), byte_size(type)); }

DataType parse_type(std::string_view descr) {
  const std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (code == "b1") return DataType::kUint8;
  for (const DataType type : kDataTypes) {
    if (code == type_code(type)) return type;
  }
  if (code == "f8") fail(ErrorCode::kNotSupported, "the array is float64; convert it with NumPy's astype");
  fail(ErrorCode::kNotSupported, "the array's type is {}; it must be one of {}, bool", quote(descr), join(kDataTypes));
}

struct Header {
  DataType type;
  bool big_endian;
  bool fortran_order;
  Extents extents;
};

/// Reads a Python literal such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view literal) : rest_(literal) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Extents> extents;
    list("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail(ErrorCode::kNotSupported, "the array has named fields; it must hold plain numbers");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        extents.emplace();
        list("(", ")", [&] { extents->push_back(integer()); });
      } else {
        reject("the header has the unknown key {}", quote(key));
      }
    });
    if (!descr || !fortran_order || !extents) reject("the header lacks one of descr, fortran_order and shape");
    return {parse_type(*descr), descr->starts_with('>'), *fortran_order, *extents};
  }

 private:
  [[noreturn]] void malformed(std::string_view expected) const {
    reject("the header is malformed: expected {} at {}", expected, quote(rest_.substr(0, 20)));
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(quote(token));
  }

  /// Items between brackets. The last comma is optional.
  void list(std::string_view open, std::string_view close, const auto& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (accept(",")) continue;
      expect(close);
      break;
    }
  }

  std::string_view string() {
    const std::string_view mark = accept("\"") ? "\"" : "'";
    if (mark == "'") expect(mark);
    const std::string_view contents = rest_.substr(0, rest_.find(mark));
    rest_.remove_prefix(contents.size());
    expect(mark);
    return contents;
  }

  int64_t integer() {
    skip_spaces();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) malformed("a size");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // as Python 2 wrote it
    return value;
  }

  std::string_view rest_;
};

/// Splits off the first `count` bytes.
std::string_view take(std::string_view& rest, size_t count, std::string_view part) {
  if (rest.size() < count) reject("the file is truncated: {} takes {} bytes, and {} remain", part, count, rest.size());
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

Header take_header(std::string_view& rest) {
  if (rest.starts_with("PK\3\4")) reject("this is a zip archive, such as .npz; expected one array from numpy.save");
  if (!rest.starts_with(kMagic)) reject("this is not a .npy file; expected one array from numpy.save");
  rest.remove_prefix(kMagic.size());

  const int version = static_cast<uint8_t>(take(rest, 2, "the version").front());
  if (version < 1 || version > 3) fail(ErrorCode::kNotSupported, "the .npy version is {}; 1 to 3 are known", version);

  uint32_t length = 0;
  std::ranges::copy(take(rest, version == 1 ? 2 : 4, "the header's length"), reinterpret_cast<char*>(&length));
  return HeaderParser(take(rest, length, "the header")).parse();
}

/// Copies elements that are stored with the first axis varying fastest.
void copy_from_fortran_order(std::string_view data, const Tensor& tensor) {
  const int64_t width = byte_size(tensor.type());
  const Extents& extents = tensor.extents();
  const Extents strides = dense_strides(extents);
  for (int64_t source = 0; source < tensor.size(); ++source) {
    int64_t target = 0;
    for (int64_t axis = 0, rest = source; rest > 0; rest /= extents[axis++]) {
      target += rest % extents[axis] * strides[axis];
    }
    std::ranges::copy(data.substr(source * width, width), reinterpret_cast<char*>(tensor.data()) + target * width);
  }
}

std::string encode_header(const Tensor& tensor, std::string_view code) {
  constexpr int64_t kPreamble = kMagic.size() + 4;  // then the version and the header's length
  std::string literal = text("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{})}}", code,
                             join(tensor.extents()), tensor.extents().size() == 1 ? "," : "");
  // Spaces and a newline bring the data to a multiple of 64 bytes.
  const int64_t length = round_up(kPreamble + std::ssize(literal) + 1, 64) - kPreamble;
  literal.resize(length - 1, ' ');
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(length) + static_cast<char>(length >> 8) + literal +
         '\n';
}

}  // namespace

Tensor decode(std::string_view bytes) {
  const Header header = take_header(bytes);
  const std::string_view data = take(bytes, byte_size(header.type, header.extents), "the array");

  Tensor tensor(header.type, header.extents);
  if (header.fortran_order) {
    copy_from_fortran_order(data, tensor);
  } else {
    std::copy_n(data.data(), data.size(), reinterpret_cast<char*>(tensor.data()));
  }
  if (header.big_endian) {
    const int64_t width = byte_size(header.type);
    for (int64_t i = 0; i < tensor.size(); ++i) std::ranges::reverse(std::span(tensor.data() + i * width, width));
  }
  return tensor;
}

Tensor read(const std::filesystem::path& path) {
  return within(path.string(), [&] { return decode(as_text(MappedFile(path).bytes())); });
}

void write(const std::filesystem::path& path, const Tensor& tensor, bool as_bool) {
  if (is_packed(tensor.type())) {
    // NumPy has no 4-bit types.
    Tensor bytes(unpacked(tensor.type()), tensor.extents());
    for (int64_t i = 0; i < tensor.size(); ++i) bytes.set(i, tensor.at(i));
    return write(path, bytes);
  }
  const std::string header = encode_header(tensor, as_bool ? "b1" : type_code(tensor.type()));
  replace_file(path, {std::as_bytes(std::span(header)), std::span(tensor.data(), tensor.byte_size())});
}

}  // namespace weft::npy
