#include "api/cache.h"

#include <array>
#include <system_error>
#include <utility>

#include "api/log.h"
#include "core/arithmetic.h"
#include "formats/model_file.h"
#include "formats/replace_file.h"
#include "graph/archive.h"

namespace weft {

/// A hash of the library's sources and compiler. The build defines it.
extern const char* const kBuildId;

namespace {

namespace fs = std::filesystem;

/// An entry is this, the archive's description, and then its contents, each padded to kAlignment.
struct alignas(kAlignment) EntryHeader {
  Digest build, description, contents;
  int64_t description_bytes, total_bytes;
};

std::span<const std::byte> bytes_of_text(std::string_view text) { return std::as_bytes(std::span(text)); }

Digest build_digest() { return digest({bytes_of_text(kBuildId)}); }

std::string in_hex(const Digest& digest) { return text("{:016x}{:016x}", digest[0], digest[1]); }

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(ErrorCode::kInvalidFile, "{}: cannot make the cache's folder: {}", folder.string(), error.message());
}

}  // namespace

Cache::Cache(const fs::path& folder, bool required, int threads)
    : folder_(fs::absolute(folder)), required_(required), threads_(threads > 0 ? threads : available_processors()) {
  if (!required) make_folder(folder);
}

Model Cache::load(const fs::path& path, const Backend& backend) const {
  return fetch("file " + full_path(path), path.string(), backend, [&](Sources& sources) {
    return load_model(path,
                      {.consults = [&](const fs::path& file) { sources.push_back(SourceFile::of(file, threads_)); }});
  });
}

Model Cache::load(std::span<const std::byte> bytes, const Backend& backend) const {
  return fetch("bytes " + in_hex(digest({bytes}, threads_)), "the model", backend,
               [&](Sources&) { return load_model(bytes); });
}

Model Cache::compile(Graph graph, const Backend& backend) const {
  ArchiveWriter archive;
  archive.write(graph);
  const Digest content = digest(concatenated({archive.description()}, archive.contents()), threads_);
  return fetch("graph " + in_hex(content), "the graph", backend, [&](Sources&) { return std::move(graph); });
}

Model Cache::fetch(const std::string& subject, const std::string& name, const Backend& backend,
                   const std::function<Graph(Sources&)>& read_graph) const {
  const Digest key = digest({bytes_of_text(subject), bytes_of_text(backend.target())});
  const fs::path entry = folder_ / (in_hex(key) + ".weftnn-cache");
  try {
    Model model = read_entry(entry, backend);
    log(LogLevel::kInfo, "mapped the cache entry {}", quote(entry.string()));
    return model;
  } catch (const Error& error) {
    const std::string miss = text("{} is not in the cache: {}: {}", name, entry.string(), error.what());
    if (required_) throw Error(ErrorCode::kInvalidFile, miss);
    log(LogLevel::kInfo, "{}", miss);
  }

  Sources sources;
  Model model(read_graph(sources), backend);
  try {
    check_unchanged(sources);
    write_entry(entry, sources, model);
    return read_entry(entry, backend);  // so that this process shares it too
  } catch (const Error& error) {
    log(LogLevel::kWarning, "{} could not be cached: {}", name, error.what());
    return model;
  }
}

Model Cache::read_entry(const fs::path& entry, const Backend& backend) const {
  const auto file = std::make_shared<const MappedFile>(entry);
  std::span<const std::byte> bytes = file->bytes();
  ArchiveReader::expect(bytes.size() >= sizeof(EntryHeader));
  const auto& header = *reinterpret_cast<const EntryHeader*>(bytes.data());
  if (header.build != build_digest()) fail(ErrorCode::kInvalidFile, "it is from another build of weftnn");
  ArchiveReader::expect(header.total_bytes == std::ssize(bytes));
  bytes = bytes.subspan(sizeof header);
  ArchiveReader::expect(header.description_bytes >= 0 &&
                        header.description_bytes <= std::ssize(bytes) / kAlignment * kAlignment);
  const std::span<const std::byte> description = bytes.first(header.description_bytes);
  ArchiveReader::expect(digest({description}) == header.description);

  ArchiveReader archive(description, bytes.subspan(round_up(header.description_bytes, kAlignment)), file);
  check_unchanged(archive.read<Sources>());
  Model model(archive, backend);
  ArchiveReader::expect(digest(archive.contents(), threads_) == header.contents);
  return model;
}

void Cache::write_entry(const fs::path& entry, const Sources& sources, const Model& model) const {
  ArchiveWriter archive;
  archive.write(sources);
  model.save(archive);

  static constexpr std::array<std::byte, kAlignment> kZeros{};
  EntryHeader header = {build_digest(), digest({archive.description()}), digest(archive.contents(), threads_),
                        std::ssize(archive.description()), 0};
  ByteSpans parts;
  for (const auto part :
       concatenated({std::as_bytes(std::span(&header, 1)), archive.description()}, archive.contents())) {
    parts.push_back(part);
    parts.push_back(std::span(kZeros).first(-part.size() % kAlignment));
    header.total_bytes += round_up(std::ssize(part), kAlignment);
  }
  make_folder(folder_);  // it may be deleted at any time
  // It holds the weights, which not everyone who can see the folder may be meant to read.
  replace_files({{.path = entry, .parts = parts, .is_private = true}});
}

void Cache::check_unchanged(const Sources& sources) const {
  for (const SourceFile& source : sources) {
    if (!source.is_unchanged(threads_)) fail(ErrorCode::kInvalidFile, "{} has changed", source.path);
  }
}

}  // namespace weft
