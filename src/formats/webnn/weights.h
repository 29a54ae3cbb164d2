// The file beside a graph that holds its weights: safetensors, or a blob with a manifest.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/model_file.h"
#include "formats/model_folder.h"
#include "formats/safetensors.h"

namespace weft::webnn {

/// In a safetensors file's metadata, it says that 4-bit tensors are stored as lists of bytes.
inline constexpr const char* kPackedMark = "rustnn.webnn.packed4";

/// The files that a graph takes its weights from, in order: the first that exists counts.
std::vector<std::filesystem::path> weights_paths(const std::filesystem::path& graph);
/// The first that exists, as it is or with its extension in upper case.
std::optional<std::filesystem::path> first_existing(const std::vector<std::filesystem::path>& paths,
                                                    const LoadOptions& options = {});

/// How safetensors describes a constant. It has neither name nor bytes.
safetensors::Entry stored_form(DataType type, const Extents& extents);

class Weights {
 public:
  /// `graph` is empty for one in memory, which has no weights.
  explicit Weights(const std::filesystem::path& graph, const LoadOptions& options = {});

  /// Empty if it is not there.
  [[nodiscard]] std::optional<Tensor> read(const std::string& reference, DataType type, const Extents& extents) const;
  /// Completes `the weights "w" ...`.
  [[nodiscard]] const std::string& why_missing() const { return why_missing_; }

 private:
  [[nodiscard]] const safetensors::Entry* find(const std::string& reference) const;
  [[nodiscard]] Tensor from_safetensors(const safetensors::Entry& entry, DataType type, const Extents& extents) const;

  SharedFile file_;
  std::string file_name_;
  std::string why_missing_;
  bool is_blob_ = false;
  safetensors::Archive archive_;  // a blob's entries have only names and bytes
  std::multimap<std::string, size_t> by_sanitized_name_;
};

}  // namespace weft::webnn
