#include "api/source_file.h"

#include <chrono>
#include <system_error>

#include "core/error.h"

namespace weft {
namespace {

/// Empty if there is no such file. Why it can't be read is for the loader to say.
std::optional<Digest> digest_of_file(const std::filesystem::path& path, int threads) try {
  return digest({MappedFile(path).bytes()}, threads);
} catch (const Error&) {
  return std::nullopt;
}

/// File systems take their times from a clock that ticks every 10 ms at worst, or else keep only whole or even seconds.
bool has_settled(const FileIdentity& identity) {
  using namespace std::chrono_literals;
  const std::chrono::nanoseconds changed(identity.changed);
  return std::chrono::system_clock::now().time_since_epoch() - changed > (changed % 1s == 0s ? 2020ms : 20ms);
}

}  // namespace

std::string full_path(const std::filesystem::path& path) {
  std::error_code ignored;  // the loader says what is wrong with a path
  const std::filesystem::path spelled = absolute(path, ignored);
  const std::filesystem::path plain = spelled.lexically_normal();
  return (equivalent(plain.parent_path(), spelled.parent_path(), ignored) ? plain : spelled).string();
}

SourceFile SourceFile::of(const std::filesystem::path& path, int threads) {
  std::optional<FileIdentity> identity = identify(path);
  if (identity && !has_settled(*identity)) identity.reset();
  return {full_path(path), digest_of_file(path, threads), identity};
}

bool SourceFile::is_unchanged(int threads) const {
  return (identity && identify(path) == identity) || digest_of_file(path, threads) == content;
}

}  // namespace weft
