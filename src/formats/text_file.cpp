#include "formats/text_file.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>

namespace weft {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<uint8_t>(bytes[2 * i]);
    const auto second = static_cast<uint8_t>(bytes[(2 * i) + 1]);
    units[i] = big_endian ? (first * 256) + second : (second * 256) + first;
  }
  // A path is the standard library's one converter that is not deprecated.
  const std::u8string converted = std::filesystem::path(units).u8string();
  return {converted.begin(), converted.end()};
}

}  // namespace

TextFile::TextFile(std::string name, std::span<const std::byte> bytes) : name_(std::move(name)), text_(as_text(bytes)) {
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    try {
      converted_ = from_utf16(text_, text_.front() == '\xFE');
    } catch (const std::system_error&) {
      fail(ErrorCode::kInvalidFile, "{}: the text is not valid UTF-16", name_);
    }
    text_ = converted_;
  }
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; text_.starts_with(kMark)) text_.remove_prefix(kMark.size());
}

std::string to_string(const Place& place) {
  const std::string_view before = place.file->text().substr(0, place.offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return text("{}:{}:{}", place.file->name(), std::ranges::count(before, '\n') + 1,
              std::ranges::count_if(line, starts_character) + 1);
}

}  // namespace weft
