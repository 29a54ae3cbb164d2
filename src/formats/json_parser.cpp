// The one file that includes nlohmann/json, which is slow to compile.
#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>
#include <utility>

#include "formats/json.h"

namespace weft::json {
namespace {

/// Text as a stream that tells how far the parser has come.
class TrackedText : public std::streambuf {
 public:
  explicit TrackedText(std::string_view part) {
    char* first = const_cast<char*>(part.data());
    setg(first, first, first + part.size());
  }
  [[nodiscard]] const char* position() const { return gptr(); }
};

/// Makes a Value of the parser's events.
class TreeBuilder {
 public:
  TreeBuilder(const TextFile& file, const TrackedText& input) : file_(file), input_(input), read_(offset()) {}

  Value take() && { return std::move(root_); }

  bool null() { return add({{}, next_place()}); }
  bool boolean(bool value) { return add({value, next_place()}); }
  bool number_integer(int64_t value) { return add({Number(value), next_place()}); }
  bool number_unsigned(uint64_t value) { return add({Number(value), next_place()}); }
  bool number_float(double value, const std::string& /*digits*/) { return add({Number(value), next_place()}); }
  bool string(std::string& value) { return add({std::move(value), next_place()}); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }  // JSON text has none

  bool start_object(size_t /*size*/) { return open({Object(), next_place()}); }
  bool key(std::string& key) {
    std::get<Object>(open_.back().data).push_back({std::move(key), {{}, next_place()}});
    return true;
  }
  bool end_object() { return close(); }

  bool start_array(size_t /*size*/) {
    const bool of_bytes = !open_.empty() && open_.back().is<Object>() && open_.back().object().back().key == "bytes";
    return open(of_bytes ? Value{Bytes(), next_place()} : Value{List(), next_place()});
  }
  bool end_array() { return close(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    // Without the library's prefix, and its echo of the input, which may be long or binary.
    std::string_view cause = error.what();
    cause = cause.substr(0, std::min(cause.find("; last read"), cause.find(" parsing '")));
    const size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    next_place().reject("the JSON is malformed: {}", cause);
  }

 private:
  [[nodiscard]] size_t offset() const { return input_.position() - file_.text().data(); }

  /// Where the token that has just been read starts.
  Place next_place() {
    const size_t start = file_.text().find_first_not_of(" \t\r\n,:", read_);
    read_ = offset();
    return {&file_, std::min(start, read_)};
  }

  bool add(Value value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto* list = std::get_if<List>(&open_.back().data)) {
      list->push_back(std::move(value));
    } else if (auto* bytes = std::get_if<Bytes>(&open_.back().data)) {
      bytes->push_back(value.byte());
    } else {
      std::get<Object>(open_.back().data).back().value = std::move(value);
    }
    return true;
  }

  bool open(Value container) {
    check_depth(open_.size(), container.place);
    open_.push_back(std::move(container));
    return true;
  }

  bool close() {
    read_ = offset();
    Value container = std::move(open_.back());
    open_.pop_back();
    return add(std::move(container));
  }

  const TextFile& file_;
  const TrackedText& input_;
  size_t read_;  // the end of the last token
  List open_;
  Value root_;
};

}  // namespace

Value parse(const TextFile& file, std::string_view part) {
  TrackedText input(part);
  std::istream stream(&input);
  TreeBuilder builder(file, input);
  nlohmann::json::sax_parse(stream, &builder);
  return std::move(builder).take();
}

std::string valid_utf8(std::string_view string) {
  const std::string literal = quoted(string);
  return parse(TextFile({}, std::as_bytes(std::span(literal)))).string();
}

std::string quoted(std::string_view string) {
  return nlohmann::json(std::string(string)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace weft::json
