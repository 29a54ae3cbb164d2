#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "api/model.h"
#include "api/source_file.h"

namespace weft {

/// A folder of compiled models. An entry is mapped, so the processes that use it share its weights.
///
/// Its name comes from the back end's target and from the model's path, or its content if it has none. So an entry that
/// is stale, because the library or the model's files have changed, is replaced by its successor.
class Cache {
 public:
  /// Unless entries are `required`, it makes the folder, and any entry that is missing, stale or damaged.
  Cache(const std::filesystem::path& folder, bool required, int threads);

  [[nodiscard]] Model load(const std::filesystem::path& path, const Backend& backend) const;
  [[nodiscard]] Model load(std::span<const std::byte> bytes, const Backend& backend) const;
  [[nodiscard]] Model compile(Graph graph, const Backend& backend) const;

 private:
  using Sources = std::vector<SourceFile>;

  /// `subject` goes into the key, and `name` into messages. `read_graph` lists the files that it consults.
  Model fetch(const std::string& subject, const std::string& name, const Backend& backend,
              const std::function<Graph(Sources&)>& read_graph) const;
  [[nodiscard]] Model read_entry(const std::filesystem::path& entry, const Backend& backend) const;
  void write_entry(const std::filesystem::path& entry, const Sources& sources, const Model& model) const;
  void check_unchanged(const Sources& sources) const;

  std::filesystem::path folder_;
  bool required_;
  int threads_;
};

}  // namespace weft
