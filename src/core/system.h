// Everything that weftnn asks of the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

namespace weft {

/// A cache line, and the widest vector.
inline constexpr int64_t kAlignment = 64;

inline constexpr int64_t kHugePage = int64_t{2} << 20;

/// Uninitialised memory, aligned to kAlignment. Large blocks ask for huge pages.
std::shared_ptr<std::byte> allocate(int64_t bytes);

/// Likewise, but zeroed. The pages of a large block take no memory until they are written.
std::shared_ptr<std::byte> allocate_zeros(int64_t bytes);

/// The processors that this process may use, given its affinity and its container's quota.
int available_processors();

/// The size of one core's second-level cache.
int64_t level2_cache_bytes();

/// Changes in the child of each fork, where no other thread survives.
uint64_t fork_generation();

bool errors_go_to_terminal();

/// What changes when a file is written or replaced.
struct FileIdentity {
  uint64_t device, number;
  int64_t bytes;
  int64_t modified, changed;  ///< In nanoseconds since 1970. No program can set the second.

  bool operator==(const FileIdentity&) const = default;
};
/// Follows links. Empty if there is no such file.
std::optional<FileIdentity> identify(const std::filesystem::path& path);

/// Makes a new, empty file that at first only its owner may open. If it can't, opening the file will tell why.
void create_private_file(const std::filesystem::path& path);

/// A whole file, read-only.
class MappedFile {
 public:
  /// The error gives the cause but not the path, which callers add once for everything that can go wrong.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  /// Takes a part that has been read, and a little around it, out of the process's memory, unless it is only a few
  /// pages. It can still be read again.
  void release(std::span<const std::byte> part) const;

 private:
  std::span<std::byte> bytes_;
};

}  // namespace weft
