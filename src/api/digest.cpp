#include "api/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "backends/cpu/thread_pool.h"

namespace weft {
namespace {

Digest digest_of_piece(std::span<const std::byte> piece) {
  const XXH128_hash_t hash = XXH3_128bits(piece.data(), piece.size());
  return {hash.low64, hash.high64};
}

}  // namespace

Digest digest(const ByteSpans& parts, int threads) {
  constexpr size_t kPiece = size_t{1} << 20;
  ByteSpans pieces;
  size_t bytes = 0;
  for (const std::span<const std::byte> part : parts) {
    for (size_t at = 0; at < part.size(); at += kPiece)
      pieces.push_back(part.subspan(at, std::min(kPiece, part.size() - at)));
    bytes += part.size();
  }
  std::vector<Digest> digests(pieces.size());
  cpu::ThreadPool(static_cast<int>(std::clamp<size_t>(bytes / kPiece, 1, threads)))
      .run(std::ssize(pieces), [&](int64_t i, int) { digests[i] = digest_of_piece(pieces[i]); });
  return digest_of_piece(std::as_bytes(std::span(digests)));
}

}  // namespace weft
