#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::cli {

/// A drawing in Graphviz's DOT language. Whatever its labels hold stays text.
class Dot {
 public:
  using Lines = std::vector<std::string>;

  /// Returns the box's number.
  int add_box(const Lines& lines, std::string_view color);
  void add_arrow(int from, int to, const std::string& caption);
  /// The boxes that are added meanwhile get a frame around them.
  void open_frame(const std::string& caption);
  void close_frame() { boxes_ += "  }\n"; }

  [[nodiscard]] std::string source() const;

 private:
  std::string boxes_, arrows_;  // an arrow within a frame would pull both its ends in
  int count_ = 0;
};

}  // namespace weft::cli
