#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace weft {

/// The contents of an object that has WebNN's destroy(). Calls that are using them on other threads keep them until
/// they return.
template <typename T>
class Resource {
 public:
  explicit Resource(std::shared_ptr<const T> contents) : owner_(std::move(contents)), users_(owner_) {}

  /// Null once destroyed.
  [[nodiscard]] std::shared_ptr<const T> use() const { return destroyed_ ? nullptr : users_.lock(); }
  [[nodiscard]] bool destroyed() const { return destroyed_; }
  void destroy() {
    if (!destroyed_.exchange(true)) owner_.reset();
  }

 private:
  std::shared_ptr<const T> owner_;
  const std::weak_ptr<const T> users_;
  std::atomic<bool> destroyed_ = false;
};

}  // namespace weft
