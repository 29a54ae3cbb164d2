#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace weft {

/// Objects that threads borrow and return, so that the memory which they hold is used again. There is no lock, so a
/// fork can't catch one held. Borrowers beyond 64 at once make their own object each time.
template <typename T>
class Pool {
  struct Return {
    Pool* pool;
    void operator()(T* item) const {
      for (auto slot = pool->idle_.begin(); slot != pool->idle_.end() && item; ++slot) item = slot->exchange(item);
      delete item;
    }
  };

 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    for (const T* item : idle_) delete item;
  }

  /// An object as its last borrower left it, or a new one.
  [[nodiscard]] std::unique_ptr<T, Return> lease() {
    for (std::atomic<T*>& slot : idle_) {
      if (T* item = slot.exchange(nullptr)) return {item, {this}};
    }
    return {new T(), {this}};
  }

 private:
  std::array<std::atomic<T*>, 64> idle_{};
};

}  // namespace weft
