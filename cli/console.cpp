#include "console.h"

#include <array>
#include <utility>

#include "core/system.h"

namespace weft::cli {

std::string duration(double seconds) {
  if (seconds < 1e-3) return text("{:.2f} us", seconds * 1e6);
  return seconds < 1 ? text("{:.2f} ms", seconds * 1e3) : text("{:.2f} s", seconds);
}

std::string quantity(double amount, std::string_view unit) {
  constexpr std::array kPrefixes = {"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  for (; amount >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) amount /= 1000;
  return text("{:.3g}{}{}{}", amount, prefix > 0 || !unit.empty() ? " " : "", kPrefixes[prefix], unit);
}

std::string escaped(std::string_view name) {
  const std::string quoted = quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

Progress::Progress(std::string activity) {
  if (errors_go_to_terminal()) thread_ = std::thread(&Progress::show, this, std::move(activity));
}

Progress::~Progress() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
  }
  finish_.notify_one();
  thread_.join();
}

void Progress::show(const std::string& activity) {
  constexpr std::chrono::milliseconds kInterval(500);
  const Stopwatch elapsed;
  std::unique_lock lock(mutex_);
  std::string line;
  while (!finish_.wait_for(lock, kInterval, [&] { return finished_; })) {
    line = text("{}... {:.1f} s", activity, elapsed.seconds());
    std::cerr << '\r' << line << std::flush;
  }
  if (!line.empty()) std::cerr << '\r' << std::string(line.size(), ' ') << '\r' << std::flush;
}

}  // namespace weft::cli
