// The tokens of the text form.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "formats/json.h"

namespace weft::webnn {

/// Always stands at the start of a token, past any spaces and comments.
class Scanner {
 public:
  explicit Scanner(const TextFile& file) : file_(file), rest_(file.text()) { advance(0); }

  [[nodiscard]] Place place() const { return {&file_, file_.text().size() - rest_.size()}; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at(std::string_view token) const { return rest_.starts_with(token); }
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_number() const;
  /// The rest of the last comment so far that starts with kExtrasComment.
  [[nodiscard]] std::optional<std::string_view> extras() const { return extras_; }

  bool accept(std::string_view token);
  void expect(std::string_view token);
  json::Value name();
  json::Value string();
  json::Value number();

  [[noreturn]] void reject_as_not(std::string_view expected) const;

 private:
  /// Takes the next `length` bytes.
  std::string_view advance(size_t length);
  [[nodiscard]] size_t name_length() const;

  const TextFile& file_;
  std::string_view rest_;
  std::optional<std::string_view> extras_;
};

}  // namespace weft::webnn
