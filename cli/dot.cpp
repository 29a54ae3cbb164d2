#include "dot.h"

#include "core/text.h"
#include "formats/text_file.h"

namespace weft::cli {
namespace {

/// Graphviz reads backslash escapes and HTML's entities in a label, and refuses very long ones.
std::string dot_label(const Dot::Lines& lines) {
  constexpr size_t kLongestLine = 120;
  constexpr size_t kMostLines = 24;
  std::string label;
  for (size_t row = 0; row < lines.size(); ++row) {
    if (row > 0) label += "\\n";
    if (row == kMostLines) return text("\"{}and {} more\"", label, lines.size() - row);
    const std::string& line = lines[row];
    for (size_t i = 0; i < line.size(); ++i) {
      if (i >= kLongestLine && starts_character(line[i])) {
        label += "...";
        break;
      }
      if (line[i] == '"' || line[i] == '\\') label += '\\';
      label += line[i] == '&' ? "&amp;" : std::string(1, line[i]);
    }
  }
  return text("\"{}\"", label);
}

}  // namespace

int Dot::add_box(const Lines& lines, std::string_view color) {
  boxes_ += text("  n{} [label={}, fillcolor={}];\n", count_, dot_label(lines), color);
  return count_++;
}

void Dot::add_arrow(int from, int to, const std::string& caption) {
  arrows_ += text("  n{} -> n{} [label={}];\n", from, to, dot_label({caption}));
}

void Dot::open_frame(const std::string& caption) {
  boxes_ += text("  subgraph cluster_{} {{\n  label={};\n", count_++, dot_label({caption}));
}

std::string Dot::source() const {
  return "digraph {\n  fontname=sans;\n  node [shape=box, style=\"rounded,filled\", fontname=sans];\n"
         "  edge [fontname=sans, fontsize=10];\n" +
         boxes_ + arrows_ + "}\n";
}

}  // namespace weft::cli
