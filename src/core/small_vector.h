#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft {

/// A std::vector of plain data that allocates only past kInline items. Planning makes thousands of short lists, and
/// would otherwise spend most of its time in malloc.
template <typename T, size_t kInline>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() {}  // not `= default`, which would let `{}` clear the storage
  explicit SmallVector(size_t count, const T& item = {}) { resize(count, item); }
  template <std::forward_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    insert(end(), first, last);
  }
  SmallVector(std::initializer_list<T> items) : SmallVector(items.begin(), items.end()) {}
  SmallVector(const SmallVector& other) { *this = other; }
  SmallVector(SmallVector&& other) noexcept { *this = std::move(other); }
  ~SmallVector() {
    static_assert(std::is_trivially_copyable_v<T>);
    release();
  }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    reserve(other.size_);
    size_ = other.size_;
    if (other.is_inline()) {
      std::memcpy(static_cast<void*>(items_), other.inline_, sizeof inline_);  // a fixed size needs no call
    } else {
      std::copy_n(other.items_, size_, items_);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (other.is_inline() || this == &other) return *this = other;
    release();
    items_ = std::exchange(other.items_, reinterpret_cast<T*>(other.inline_));
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, kInline);
    return *this;
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[nodiscard]] T* data() { return items_; }
  [[nodiscard]] T* begin() { return items_; }
  [[nodiscard]] T* end() { return items_ + size_; }
  [[nodiscard]] auto rbegin() { return std::reverse_iterator(end()); }
  [[nodiscard]] auto rend() { return std::reverse_iterator(begin()); }
  [[nodiscard]] T& operator[](size_t index) { return items_[index]; }
  [[nodiscard]] T& back() { return items_[size_ - 1]; }
  [[nodiscard]] const T* data() const { return items_; }
  [[nodiscard]] const T* begin() const { return items_; }
  [[nodiscard]] const T* end() const { return items_ + size_; }
  [[nodiscard]] const T& operator[](size_t index) const { return items_[index]; }
  [[nodiscard]] const T& back() const { return items_[size_ - 1]; }

  void reserve(size_t count) {
    if (count > capacity_) grow(count);
  }
  void resize(size_t count, T item = {}) {
    reserve(count);
    if (count > size_) std::fill(end(), begin() + count, item);
    size_ = count;
  }
  void push_back(T item) {
    reserve(size_ + 1);
    items_[size_++] = item;
  }
  void pop_back() { --size_; }

  /// The new items must not be this vector's own.
  template <std::forward_iterator Iterator>
  void insert(const T* position, Iterator first, Iterator last) {
    const ptrdiff_t index = position - items_;
    const size_t count = std::distance(first, last);
    reserve(size_ + count);
    std::move_backward(begin() + index, end(), end() + count);
    std::copy(first, last, begin() + index);
    size_ += count;
  }
  void insert(const T* position, T item) { insert(position, &item, &item + 1); }
  void erase(T* first, T* last) { size_ = std::move(last, end(), first) - begin(); }
  void erase(T* position) { erase(position, position + 1); }

  friend bool operator==(const SmallVector& a, const SmallVector& b) { return std::ranges::equal(a, b); }

 private:
  [[nodiscard]] bool is_inline() const { return capacity_ == kInline; }

  [[gnu::noinline]] void grow(size_t count) {
    count = std::max(count, 2 * capacity_);
    T* larger = std::allocator<T>().allocate(count);
    std::copy_n(items_, size_, larger);
    release();
    items_ = larger;
    capacity_ = count;
  }
  void release() {
    if (!is_inline()) std::allocator<T>().deallocate(items_, capacity_);
  }

  T* items_ = reinterpret_cast<T*>(inline_);
  size_t size_ = 0, capacity_ = kInline;
  alignas(T) std::byte inline_[sizeof(std::array<T, kInline>)];
};

}  // namespace weft
