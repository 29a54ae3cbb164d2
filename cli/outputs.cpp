#include "outputs.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <system_error>

#include "core/error.h"
#include "formats/npy.h"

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

std::string top_scores(const Tensor& tensor) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!std::isnan(real(tensor, i))) indices.push_back(i);
  }
  std::vector<int64_t> top(std::min(indices.size(), kScoresShown));
  const auto rank = [&](int64_t i) { return std::pair(-real(tensor, i), i); };
  std::ranges::partial_sort_copy(indices, top, {}, rank, rank);

  std::vector<std::string> scores;
  scores.reserve(top.size());
  for (const int64_t i : top) scores.push_back(text("{} ({})", i, show(tensor, i)));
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
  while (length > 0 && (name[length] & 0xC0) == 0x80) --length;  // not in the middle of a UTF-8 character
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

std::vector<std::string> summarize(const Tensor& tensor) {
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
