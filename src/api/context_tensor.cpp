#include "api/context_tensor.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/error.h"

namespace weft {

ContextTensor::ContextTensor(std::shared_ptr<const Context> context, TensorDescriptor descriptor, bool constant,
                             Tensor contents)
    : context_(std::move(context)),
      descriptor_(std::move(descriptor)),
      byte_size_(contents.byte_size()),
      constant_(constant),
      contents_(std::make_shared<Tensor>(std::move(contents))) {}

std::shared_ptr<const Tensor> ContextTensor::use(const Context* context, std::string_view role,
                                                 std::string_view name) const {
  const auto refuse = [&](std::string_view cause) {
    fail("{}{} is {}", role, name.empty() ? "" : " " + quote(name), cause);
  };
  if (context != context_.get()) refuse("from another context");
  std::shared_ptr<const Tensor> contents = contents_.use();
  if (!contents) refuse("destroyed");  // a TypeError in the specification, unlike for a graph
  return contents;
}

int64_t check_dimensions(DataType type, const Extents& extents, bool allow_empty) {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  const int64_t least = allow_empty ? 0 : 1;
  if (std::ssize(extents) > kMaxRank)
    fail("the shape {} has rank {}, but the most is {}", extents, extents.size(), kMaxRank);
  if (std::ranges::any_of(extents, [&](int64_t size) { return size < least || size > kMost; })) {
    fail("the shape is {}, but each size must be from {} to {}", extents, least, kMost);
  }
  const int64_t bytes = byte_size(type, extents);
  if (const int64_t count = element_count(extents); count > kMost) {
    fail("the shape {} has {} elements, but the most is {}", extents, count, kMost);
  }
  return bytes;
}

void check_buffer(DataType type, const Extents& extents, size_t bytes) {
  if (const int64_t needed = byte_size(type, extents); std::cmp_not_equal(bytes, needed)) {
    fail("the buffer has {} bytes, but {}{} takes {}", bytes, type, extents, needed);
  }
}

Tensor copy_tensor(DataType type, Extents extents, std::span<const std::byte> data) {
  check_dimensions(type, extents);
  check_buffer(type, extents, data.size());
  Tensor tensor(type, std::move(extents));
  std::copy_n(data.data(), data.size(), tensor.data());
  return tensor;
}

}  // namespace weft
