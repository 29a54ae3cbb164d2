// What the commands show to people.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "core/text.h"

namespace weft::cli {

template <typename... Args>
void print_line(std::string_view pattern, const Args&... args) {
  std::cout << text(pattern, args...) << '\n';
}

/// As in "1.25 ms".
std::string duration(double seconds);
/// With a decimal prefix, as in "25.5 MB".
std::string quantity(double amount, std::string_view unit);
/// The text without the quotes that `quote` puts around it.
std::string escaped(std::string_view name);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// While it lives, a terminal shows what is under way and for how long, once that is more than a moment.
class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  void show(const std::string& activity);

  std::mutex mutex_;
  std::condition_variable finish_;
  bool finished_ = false;
  std::thread thread_;
};

template <typename Work>
auto with_progress(std::string activity, const Work& work) {
  const Progress progress(std::move(activity));
  return work();
}

}  // namespace weft::cli
