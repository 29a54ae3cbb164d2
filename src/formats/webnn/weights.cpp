#include "formats/webnn/weights.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <system_error>

#include "formats/json.h"
#include "formats/webnn/document.h"

namespace weft::webnn {
namespace {

namespace fs = std::filesystem;

fs::path with_suffix(fs::path graph, std::string_view suffix) { return graph.replace_extension() += suffix; }

SharedFile open_sibling(const fs::path& graph, const fs::path& sibling) {
  return within(sibling.string(), [&] { return open_beside(graph, sibling.filename()); });
}

std::vector<safetensors::Entry> parse_manifest(const TextFile& file, std::span<const std::byte> blob) {
  const json::Value manifest = json::parse(file);
  const auto expect = [](const json::Value& owner, std::string_view key, std::string_view word) {
    if (const json::Value* value = owner.find(key); value != nullptr && value->string() != word) {
      value->reject_as_not(quote(word));
    }
  };
  expect(manifest, "endianness", "little");
  std::vector<safetensors::Entry> entries;
  for (const auto& [name, entry] : manifest["tensors"].object()) {
    expect(entry, "layout", "row-major");
    const int64_t offset = entry["byteOffset"].count();
    const int64_t length = entry["byteLength"].count();
    if (length > std::ssize(blob) - offset) {
      entry.place.reject("the weights file looks truncated: it has {} bytes, but {} takes {} from offset {}",
                         blob.size(), quote(name), length, offset);
    }
    entries.push_back({.name = name, .dtype = {}, .shape = {}, .bytes = blob.subspan(offset, length)});
  }
  return entries;
}

/// webnn-graph's packer gives each 4-bit value a byte.
Tensor from_loose_nibbles(DataType type, const Extents& extents, std::span<const std::byte> bytes) {
  Tensor tensor(type, extents);
  std::fill_n(tensor.data(), tensor.byte_size(), std::byte{});
  for (size_t i = 0; i < bytes.size(); ++i) tensor.data()[i / 2] |= (bytes[i] & std::byte{0xF}) << (i % 2 * 4);
  return tensor;
}

Tensor from_bfloat16(const Extents& extents, std::span<const std::byte> bytes) {
  if (const int64_t needed = byte_size(DataType::kFloat16, extents); std::ssize(bytes) != needed) {
    fail(ErrorCode::kInvalidFile, "it has {} bytes of data, but BF16{} takes {}", bytes.size(), extents, needed);
  }
  Tensor tensor(DataType::kFloat32, extents);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const std::array halves = {std::byte{}, std::byte{}, bytes[2 * i], bytes[(2 * i) + 1]};
    std::ranges::copy(halves, tensor.data() + (4 * i));
  }
  return tensor;
}

}  // namespace

std::vector<fs::path> weights_paths(const fs::path& graph) {
  return {with_suffix(graph, ".safetensors"), with_suffix(graph, ".weights"), graph.parent_path() / "model.safetensors",
          graph.parent_path() / "model.weights"};
}

std::optional<fs::path> first_existing(const std::vector<fs::path>& paths, const LoadOptions& options) {
  for (const fs::path& path : paths) {
    std::string capitals = path.extension().string();
    for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
    for (const fs::path& spelling : {path, with_suffix(path, capitals)}) {
      options.consults(spelling);
      if (std::error_code error; fs::exists(spelling, error)) return spelling;
    }
  }
  return std::nullopt;
}

safetensors::Entry stored_form(DataType type, const Extents& extents) {
  if (is_packed(type)) return stored_form(DataType::kUint8, {byte_size(type, extents)});
  return {.name = {}, .dtype = safetensors::dtype_of(type), .shape = extents, .bytes = {}};
}

Weights::Weights(const fs::path& graph, const LoadOptions& options) {
  if (graph.empty()) {
    why_missing_ = "are in another file, so the graph must be loaded from its path";
    return;
  }
  const auto none_of = [](const std::vector<fs::path>& paths) {
    std::vector<std::string> names;
    for (const fs::path& path : paths) {
      if (std::ranges::count(names, path.filename().string()) == 0) names.push_back(path.filename().string());
    }
    return text("are missing: the graph's folder has none of {}", join(names));
  };
  const std::optional<fs::path> path = first_existing(weights_paths(graph), options);
  if (!path) {
    why_missing_ = none_of(weights_paths(graph));
    return;
  }
  file_name_ = path->filename().string();
  file_ = open_sibling(graph, *path);
  is_blob_ = extension_of(*path) == ".weights";
  why_missing_ = text("are not in {}", file_name_);

  const std::vector<fs::path> manifests = {with_suffix(graph, ".manifest.json"), graph.parent_path() / "manifest.json"};
  if (!is_blob_) {
    archive_ = safetensors::parse(path->string(), file_->bytes());
  } else if (const std::optional<fs::path> manifest = first_existing(manifests, options)) {
    const SharedFile listing = open_sibling(graph, *manifest);
    archive_.entries = parse_manifest(TextFile(manifest->string(), listing->bytes()), file_->bytes());
    why_missing_ = text("are not in {}", manifest->filename().string());
  } else {
    why_missing_ = text("{}, one of which {} needs", none_of(manifests), file_name_);
  }
  for (size_t i = 0; i < archive_.entries.size(); ++i)
    by_sanitized_name_.emplace(sanitized(archive_.entries[i].name), i);
}

std::optional<Tensor> Weights::read(const std::string& reference, DataType type, const Extents& extents) const {
  const safetensors::Entry* entry = find(reference);
  if (entry == nullptr) return std::nullopt;
  return within(text("{} in {}", quote(entry->name), file_name_), [&] {
    if (!is_blob_) return from_safetensors(*entry, type, extents);
    const bool is_loose = is_packed(type) && std::ssize(entry->bytes) == element_count(extents);
    return is_loose ? from_loose_nibbles(type, extents, entry->bytes)
                    : stored_tensor(type, extents, entry->bytes, file_);
  });
}

const safetensors::Entry* Weights::find(const std::string& reference) const {
  std::vector<std::string> similar;
  const safetensors::Entry* entry = nullptr;
  for (auto [match, end] = by_sanitized_name_.equal_range(sanitized(reference)); match != end; ++match) {
    entry = &archive_.entries[match->second];
    if (entry->name == reference) return entry;
    similar.push_back(quote(entry->name));
  }
  if (similar.size() > 1) {
    fail(ErrorCode::kInvalidFile, "the weights {} are ambiguous: {} has {}", quote(reference), file_name_,
         join(similar, " and "));
  }
  return entry;
}

Tensor Weights::from_safetensors(const safetensors::Entry& entry, DataType type, const Extents& extents) const {
  const safetensors::Entry expected = stored_form(type, extents);
  const bool widens = entry.dtype == "BF16" && type == DataType::kFloat32;
  if ((entry.dtype != expected.dtype && !widens) || entry.shape != expected.shape) {
    fail(ErrorCode::kInvalidFile, "it is {} {}, but {}{} is stored as {} {}", quote(entry.dtype), entry.shape, type,
         extents, quote(expected.dtype), expected.shape);
  }
  if (const auto mark = archive_.metadata.find(kPackedMark);
      is_packed(type) && (mark == archive_.metadata.end() || mark->second != "1")) {
    fail(ErrorCode::kInvalidFile, "to hold {}, the file's metadata must have {}: \"1\"", type, quote(kPackedMark));
  }
  if (!widens) return stored_tensor(type, extents, entry.bytes, file_);
  Tensor tensor = from_bfloat16(extents, entry.bytes);
  file_->release(entry.bytes);
  return tensor;
}

}  // namespace weft::webnn
