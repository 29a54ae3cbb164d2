#include "formats/safetensors.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#include "core/arithmetic.h"
#include "formats/json.h"

namespace weft::safetensors {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit

Entry parse_entry(const json::Member& member, std::span<const std::byte> data) {
  const json::Value& offsets = member.value["data_offsets"];
  const Extents range = offsets.counts();
  if (range.size() != 2 || range[0] > range[1]) offsets.reject_as_not("a start and an end");
  if (range[1] > std::ssize(data)) {
    offsets.place.reject("the file looks truncated: {} ends at byte {} of the data, which has {}", quote(member.key),
                         range[1], data.size());
  }
  return {member.key, member.value["dtype"].string(), member.value["shape"].counts(),
          data.subspan(range[0], range[1] - range[0])};
}

}  // namespace

std::string dtype_of(DataType type) {
  return text("{:c}{}", std::toupper(to_string(type).front()), byte_size(type) * 8);
}

Archive parse(const std::string& name, std::span<const std::byte> bytes) {
  uint64_t length = 0;
  if (bytes.size() <= sizeof length || bytes[sizeof length] != std::byte{'{'}) {
    fail(ErrorCode::kInvalidFile, "{}: this is not a safetensors file", name);
  }
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes = bytes.subspan(sizeof length);
  if (length > std::min<uint64_t>(bytes.size(), kMaxHeaderBytes)) {
    fail(ErrorCode::kInvalidFile, "{}: the file looks truncated or damaged: its header claims {} bytes", name, length);
  }

  const TextFile file(name, bytes.first(length));
  const json::Value header = json::parse(file);
  Archive archive;
  for (const auto& [key, value] : header.object_or_empty(kMetadataKey)) archive.metadata[key] = value.string();
  for (const json::Member& member : header.object()) {
    if (member.key != kMetadataKey) archive.entries.push_back(parse_entry(member, bytes.subspan(length)));
  }
  return archive;
}

std::vector<std::span<const std::byte>> encode(const Archive& archive, std::string& header) {
  // The format allows no gaps, so this order is what keeps each tensor aligned.
  std::vector<Entry> entries = archive.entries;
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Entry& entry) { return std::countr_zero(entry.bytes.size() | 8U); });

  json::Object metadata;
  for (const auto& [key, value] : archive.metadata) metadata.push_back({key, {value}});
  json::Object members = {{std::string(kMetadataKey), {metadata}}};
  std::vector<std::span<const std::byte>> parts(1);
  int64_t end = 0;
  for (const Entry& entry : entries) {
    const int64_t start = std::exchange(end, end + std::ssize(entry.bytes));
    members.push_back({entry.name,
                       {json::Object{{"dtype", {entry.dtype}},
                                     {"shape", json::list_of(entry.shape)},
                                     {"data_offsets", json::list_of(Extents{start, end})}}}});
    parts.push_back(entry.bytes);
  }

  header = json::print({std::move(members)});
  const uint64_t length = round_up(std::ssize(header), 8);
  header.resize(length, ' ');
  header.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  parts[0] = std::as_bytes(std::span(header));
  return parts;
}

}  // namespace weft::safetensors
