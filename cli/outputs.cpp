#include "outputs.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <sstream>
#include <system_error>

#include "console.h"
#include "core/error.h"
#include "core/system.h"
#include "formats/npy.h"
#include "formats/text_file.h"

namespace weft::cli {
namespace {

constexpr int64_t kValuesShown = 8;
constexpr size_t kScoresShown = 5;
/// File systems allow 255 bytes, and a number and an extension may follow.
constexpr size_t kLongestStem = 200;

double real(const Tensor& tensor, int64_t index) { return tensor.at(index).as<double>(); }

std::string show(const Tensor& tensor, int64_t index) {
  return is_float(tensor.type()) ? text("{:.6g}", real(tensor, index)) : to_string(tensor.at(index));
}

std::string first_values(const Tensor& tensor) {
  std::vector<std::string> values;
  for (int64_t i = 0; i < std::min(tensor.size(), kValuesShown); ++i) values.push_back(show(tensor, i));
  if (tensor.size() > kValuesShown) values.emplace_back("...");
  return text("values: {}", values);
}

/// The positions of the highest of `count` elements from `first`.
std::vector<int64_t> top_positions(const Tensor& tensor, int64_t first, int64_t count) {
  std::vector<int64_t> indices;
  for (int64_t i = first; i < first + count; ++i) {
    if (!std::isnan(real(tensor, i))) indices.push_back(i);
  }
  std::vector<int64_t> top(std::min(indices.size(), kScoresShown));
  const auto rank = [&](int64_t i) { return std::pair(-real(tensor, i), i); };
  std::ranges::partial_sort_copy(indices, top, {}, rank, rank);
  return top;
}

bool scores_labels(const Tensor& tensor, const Labels& labels) {
  return !labels.empty() && !tensor.extents().empty() && tensor.extents().back() == std::ssize(labels) &&
         tensor.size() > 0;
}

std::vector<std::string> top_labels(const Tensor& tensor, const Labels& labels) {
  const int64_t classes = std::ssize(labels);
  const int64_t rows = tensor.size() / classes;
  std::vector<std::string> lines;
  for (int64_t row = 0; row < std::min(rows, kValuesShown); ++row) {
    if (rows > 1) lines.push_back(text("row {} of {}:", row, rows));
    for (const int64_t i : top_positions(tensor, row * classes, classes)) {
      lines.push_back(text("{:>12} {:>6}  {}", show(tensor, i), i % classes, escaped(labels[i % classes])));
    }
  }
  return lines;
}

std::string top_scores(const Tensor& tensor) {
  std::vector<std::string> scores;
  for (const int64_t i : top_positions(tensor, 0, tensor.size())) scores.push_back(text("{} ({})", i, show(tensor, i)));
  return scores.empty() ? first_values(tensor) : "top: " + join(scores);
}

std::string statistics(const Tensor& tensor) {
  int64_t count = 0;
  int64_t lowest = 0;
  int64_t highest = 0;
  double sum = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = real(tensor, i);
    if (std::isnan(value)) continue;
    if (count == 0 || value < real(tensor, lowest)) lowest = i;
    if (count == 0 || value > real(tensor, highest)) highest = i;
    sum += value;
    ++count;
  }
  if (count == 0) return "all NaN";
  return text("min {}, mean {:.6g}, max {}{}", show(tensor, lowest), sum / static_cast<double>(count),
              show(tensor, highest), count < tensor.size() ? text(", {} NaN", tensor.size() - count) : "");
}

/// `name` without anything that means something to a file system or a shell.
std::string safe_stem(const std::string& name) {
  size_t length = std::min(name.size(), kLongestStem);
  while (length > 0 && !starts_character(name[length])) --length;
  std::string stem = name.substr(0, length);
  const auto unsafe = [](unsigned char c) { return c < 0x80 && !std::isalnum(c) && c != '.' && c != '-'; };
  std::ranges::replace_if(stem, unsafe, '_');
  if (stem.empty() || stem.front() == '.' || stem.front() == '-') stem.insert(stem.begin(), '_');
  return stem;
}

/// Stems that differ even where a file system ignores case. Names that are safe as they stand choose first.
std::vector<std::string> distinct_stems(const std::vector<Port>& ports) {
  std::set<std::string> taken;
  const auto claim = [&](std::string stem) {
    for (char& c : stem) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return taken.insert(stem).second;
  };
  std::vector<std::string> stems(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    if (safe_stem(ports[i].name) == ports[i].name && claim(ports[i].name)) stems[i] = ports[i].name;
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!stems[i].empty()) continue;
    const std::string stem = safe_stem(ports[i].name);
    stems[i] = stem;
    for (int number = 2; !claim(stems[i]); ++number) stems[i] = text("{}-{}", stem, number);
  }
  return stems;
}

}  // namespace

Labels read_labels(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    const MappedFile file(path);
    const TextFile contents("the labels", file.bytes());
    const std::string_view rest = contents.text().substr(0, contents.text().find_last_not_of("\r\n") + 1);
    Labels labels;
    std::istringstream lines{std::string(rest)};
    for (std::string line; std::getline(lines, line);) labels.push_back(line.substr(0, line.find('\r')));
    if (labels.empty()) fail(ErrorCode::kInvalidFile, "the file has no labels");
    return labels;
  });
}

void check_labels_fit(const Labels& labels, const std::vector<Tensor>& outputs) {
  std::vector<Descriptor> found;
  for (const Tensor& output : outputs) {
    if (scores_labels(output, labels)) return;
    found.push_back(output.descriptor());
  }
  fail("there are {} labels, but no output has a last axis of that size; they are {}", labels.size(), join(found));
}

std::vector<std::string> summarize(const Tensor& tensor, const Labels& labels) {
  if (scores_labels(tensor, labels)) return top_labels(tensor, labels);
  if (tensor.size() <= kValuesShown) return {first_values(tensor)};
  const bool scores = is_float(tensor.type()) && std::ranges::max(tensor.extents()) == tensor.size();
  return {scores ? top_scores(tensor) : first_values(tensor), statistics(tensor)};
}

std::vector<std::filesystem::path> save_outputs(const std::filesystem::path& directory, const std::vector<Port>& ports,
                                                const std::vector<Tensor>& tensors) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) fail(ErrorCode::kInvalidFile, "{}: cannot create the folder: {}", directory.string(), error.message());

  std::vector<std::filesystem::path> paths;
  for (const std::string& stem : distinct_stems(ports)) paths.push_back(directory / (stem + ".npy"));
  for (size_t i = 0; i < paths.size(); ++i) npy::write(paths[i], tensors[i], ports[i].is_bool);
  return paths;
}

}  // namespace weft::cli
