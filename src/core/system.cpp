#include "core/system.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "core/allocator.h"
#include "core/arithmetic.h"
#include "core/error.h"

namespace weft {
namespace {

/// The processors' worth of time that the container grants, or 0 if it sets no limit.
int64_t container_quota() {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;  // cgroups version 1
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : 0;
}

[[noreturn]] void fail_to_read(int error) {
  fail(ErrorCode::kInvalidFile, "cannot read the file: {}", std::generic_category().message(error));
}

thread_local const Allocator* scoped_allocator = nullptr;

std::shared_ptr<std::byte> allocate_from(const Allocator& allocator, int64_t bytes) {
  std::shared_ptr<std::byte> memory = allocator(std::max<int64_t>(bytes, 1));
  if (!memory) throw std::bad_alloc();
  if (reinterpret_cast<uintptr_t>(memory.get()) % kAlignment != 0) {
    fail("the allocator gave memory that is not aligned to {} bytes", kAlignment);
  }
  return memory;
}

}  // namespace

AllocatorScope::AllocatorScope(const Allocator& allocator)
    : outer_(std::exchange(scoped_allocator, allocator ? &allocator : nullptr)) {}

AllocatorScope::~AllocatorScope() { scoped_allocator = outer_; }

std::shared_ptr<std::byte> allocate(int64_t bytes) {
  if (scoped_allocator != nullptr) return allocate_from(*scoped_allocator, bytes);
  const bool huge = bytes >= kHugePage;
  const auto alignment = static_cast<std::align_val_t>(huge ? kHugePage : kAlignment);
  auto* memory = static_cast<std::byte*>(::operator new(bytes, alignment));
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {memory, [alignment](std::byte* block) { ::operator delete(block, alignment); }};
}

std::shared_ptr<std::byte> allocate_zeros(int64_t bytes) {
  constexpr int64_t kWorthMapping = int64_t{64} << 10;
  if (bytes < kWorthMapping) {
    std::shared_ptr<std::byte> memory = allocate(bytes);
    std::fill_n(memory.get(), bytes, std::byte{});
    return memory;
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), [bytes](std::byte* block) { munmap(block, bytes); }};
}

int available_processors() {
  int64_t count = std::max(std::thread::hardware_concurrency(), 1U);
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
  const int64_t quota = container_quota();
  return static_cast<int>(quota > 0 ? std::min(quota, count) : count);
}

int64_t level2_cache_bytes() {
  constexpr int64_t kTypical = int64_t{512} << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (reported > 0) return reported;
#endif
  return kTypical;
}

uint64_t fork_generation() {
  static std::atomic<uint64_t> generation;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

std::optional<FileIdentity> identify(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
#ifdef __APPLE__
  const int64_t modified = nanoseconds(status.st_mtimespec), changed = nanoseconds(status.st_ctimespec);
#else
  const int64_t modified = nanoseconds(status.st_mtim);
  const int64_t changed = nanoseconds(status.st_ctim);
#endif
  return FileIdentity{static_cast<uint64_t>(status.st_dev), status.st_ino, status.st_size, modified, changed};
}

void create_private_file(const std::filesystem::path& path) {
  if (const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR); file >= 0)
    close(file);
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  // O_NONBLOCK, or opening a named pipe would wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) fail_to_read(errno);
  const std::unique_ptr<const int, void (*)(const int*)> closer(&file, [](const int* opened) { close(*opened); });

  struct stat status{};
  if (fstat(file, &status) != 0) fail_to_read(errno);
  if (S_ISDIR(status.st_mode)) fail_to_read(EISDIR);
  if (!S_ISREG(status.st_mode)) fail(ErrorCode::kInvalidFile, "cannot read the file: it is a pipe or a device");
  if (status.st_size == 0) return;
  void* memory = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (memory == MAP_FAILED) fail_to_read(errno);
  bytes_ = {static_cast<std::byte*>(memory), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

void MappedFile::release(std::span<const std::byte> part) const {
  constexpr int64_t kFaultAround = 64 << 10;  // reading a byte maps its neighbours too, and no page is larger
  const int64_t offset = part.data() - bytes_.data();
  const int64_t first = std::max<int64_t>(offset / kFaultAround - 1, 0) * kFaultAround;
  const int64_t end = std::min(offset + std::ssize(part) + kFaultAround, std::ssize(bytes_));
  if (std::ssize(part) >= kFaultAround / 4) madvise(bytes_.data() + first, end - first, MADV_DONTNEED);
}

}  // namespace weft
