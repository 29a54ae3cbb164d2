// A graph file as a tree. The tree is that of the JSON form, and the text form is another way to spell it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/data_type.h"
#include "formats/json.h"

namespace weft::webnn {

enum class Form : uint8_t { kText, kJson };

inline constexpr std::string_view kFormatName = "webnn-graph-json";
/// The key of what only weftnn reads. In text it is a comment that starts with kExtrasComment.
inline constexpr std::string_view kExtrasKey = "weftnn";
inline constexpr std::string_view kExtrasComment = "#weftnn ";

Form form_of(const TextFile& file);
/// In either form. Checks the format's name and version.
json::Value parse_document(const TextFile& file);
json::Value parse_text(const TextFile& file);
std::string print_document(const json::Value& document, Form form);

/// The names of the document's values, as an index in an option counts them: the inputs, sorted, then the constants,
/// sorted, then the results of the nodes.
std::vector<std::string> operand_table(const json::Value& document, Form form);
/// The name that a constant has in the weights file, or null if the document holds it.
const std::string* weights_reference(const json::Member& constant);
/// The names of a node's results.
json::List result_names(const json::Value& node);
/// What rustnn calls an operand that has no name.
inline std::string numbered_name(int64_t index) { return text("operand_{}", index); }

std::vector<DataType> every_type();
/// From a name such as "float32", in either case.
DataType parse_data_type(const json::Value& name);
/// As in "f32".
std::string short_name(DataType type);

/// The text form's names, as its grammar has them.
bool starts_name(char letter);
bool continues_name(char letter);
/// With "::" as "__" and "." as "_", which is how rustnn compares names.
std::string sanitized(std::string name);
/// In lower case and without underscores, so that "new_shape" equals "newShape".
std::string folded(std::string_view name);

}  // namespace weft::webnn
