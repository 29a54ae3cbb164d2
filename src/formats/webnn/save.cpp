// A graph's weights go into <stem>.safetensors, the first file that a reader looks for. Other graphs may look there
// too, so they must find in the new file all that they found before.
#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "formats/replace_file.h"
#include "formats/webnn/webnn.h"
#include "formats/webnn/weights.h"
#include "formats/webnn/write.h"

namespace weft::webnn {
namespace {

namespace fs = std::filesystem;

/// In the metadata of a file that has only what the graphs beside it use.
constexpr const char* kOwnMark = "weftnn";

/// The graph files that would take their weights from `weights`.
std::vector<fs::path> readers_of(const fs::path& weights) {
  std::vector<fs::path> readers;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator("." / weights.parent_path(), error)) {
    const fs::path graph = weights.parent_path() / entry.path().filename();
    if (extension_of(graph) != ".webnn" && extension_of(graph) != ".json") continue;
    const std::vector<fs::path> paths = weights_paths(graph);
    const auto position = std::ranges::find(paths, weights);
    if (position != paths.end() && !first_existing({paths.begin(), position})) readers.push_back(graph);
  }
  return readers;
}

class WeightsFile {
 public:
  explicit WeightsFile(fs::path graph) : graph_(std::move(graph)), path_(weights_paths(graph_).front()) {}

  std::string store(const std::string& name, const Tensor& tensor) {
    if (!std::exchange(is_used_, true)) keep_older_weights();
    const safetensors::Entry entry = describe(tensor);
    for (const safetensors::Entry& kept : std::span(archive_.entries).first(kept_count_)) {
      const bool is_alike = kept.dtype == entry.dtype && kept.shape == entry.shape;
      if (is_alike && as_text(kept.bytes) == as_text(entry.bytes) && can_refer_to(kept.name)) return kept.name;
    }
    std::string free_name = name;
    while (names_.contains(free_name)) free_name += '_';
    add(free_name, tensor);
    return free_name;
  }

  /// Empty if no constant needs it.
  std::vector<FileContent> content() {
    if (!is_used_) return {};
    return {{path_, safetensors::encode(archive_, header_)}};
  }

 private:
  void keep_older_weights() {
    archive_.metadata[kOwnMark] = "1";
    bool has_reader = false;
    const bool is_foreign = open_foreign_file();
    for (const fs::path& reader : readers_of(path_)) {
      // A file that is not a graph, or has lost its weights already, has nothing to lose.
      try {
        const std::vector<std::pair<std::string, Tensor>> weights = weights_of(reader);
        has_reader = has_reader || !weights.empty();
        if (is_foreign || reader == graph_) continue;
        for (const auto& [name, tensor] : weights) {
          if (std::ranges::count(archive_.entries, name, &safetensors::Entry::name) == 0) add(name, tensor);
        }
      } catch (const Error&) {
        continue;
      }
    }
    if (is_foreign && !has_reader) {
      fail(ErrorCode::kInvalidFile,
           "its weights would go into {}, which belongs to something else; choose another name",
           path_.filename().string());
    }
    kept_count_ = archive_.entries.size();
  }

  /// Another tool's file keeps everything, since there is no telling who needs it.
  bool open_foreign_file() {
    const std::optional<fs::path> existing = first_existing({path_});
    if (!existing) return false;
    older_file_ = within(existing->string(), [&] { return std::make_shared<const MappedFile>(*existing); });
    safetensors::Archive older = safetensors::parse(existing->string(), older_file_->bytes());
    if (older.metadata.contains(kOwnMark)) return false;
    archive_ = std::move(older);
    for (const safetensors::Entry& entry : archive_.entries) names_.insert(sanitized(entry.name));
    return true;
  }

  static std::vector<std::pair<std::string, Tensor>> weights_of(const fs::path& graph) {
    const MappedFile bytes(graph);
    const TextFile file(graph.string(), bytes.bytes());
    const json::Value document = parse_document(file);
    const Weights weights(graph);
    std::vector<std::pair<std::string, Tensor>> found;
    for (const json::Member& constant : document.object_or_empty("consts")) {
      const std::string* reference = weights_reference(constant);
      if (reference == nullptr) continue;
      const DataType type = parse_data_type(constant.value["dataType"]);
      if (auto tensor = weights.read(*reference, type, constant.value["shape"].counts())) {
        found.emplace_back(*reference, std::move(*tensor));
      }
    }
    return found;
  }

  /// Whether rustnn, which sanitizes references, would find this entry and no other.
  [[nodiscard]] bool can_refer_to(const std::string& name) const { return names_.count(sanitized(name)) == 1; }

  safetensors::Entry describe(const Tensor& tensor) {
    if (is_packed(tensor.type())) archive_.metadata[kPackedMark] = "1";
    safetensors::Entry entry = stored_form(tensor.type(), tensor.extents());
    entry.bytes = {tensor.data(), static_cast<size_t>(tensor.byte_size())};
    return entry;
  }

  void add(const std::string& name, const Tensor& tensor) {
    archive_.entries.emplace_back(describe(tensors_.emplace_back(tensor))).name = name;
    names_.insert(sanitized(name));
  }

  fs::path graph_, path_;
  bool is_used_ = false;
  safetensors::Archive archive_;
  size_t kept_count_ = 0;
  std::multiset<std::string> names_;  // sanitized
  // What the file's parts point into.
  SharedFile older_file_;
  std::vector<Tensor> tensors_;
  std::string header_;
};

}  // namespace

SaveReport save(const Graph& graph, const fs::path& path, Form form, const SaveOptions& options) {
  SaveReport report = {.files = {path}, .renamed = {}};
  WeightsFile weights(path);
  const std::string contents = within(path.string(), [&] {
    const auto store = [&](const std::string& name, const Tensor& tensor) { return weights.store(name, tensor); };
    return write_graph(graph, path.stem().string(), form, options, store, report.renamed);
  });
  std::vector<FileContent> files = weights.content();
  for (const FileContent& file : files) report.files.push_back(file.path);
  files.push_back({path, {std::as_bytes(std::span(contents))}});
  replace_files(files);
  return report;
}

}  // namespace weft::webnn
