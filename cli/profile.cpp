// The commands `profile` and `limits`.
#include "backends/profile.h"

#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include "backends/cpu/limits.h"
#include "core/system.h"
#include "first_run.h"
#include "formats/replace_file.h"
#include "json.h"

namespace weft::cli {
namespace {

/// Steps that are alike, such as the turns of a loop, and the time that they took together in each run.
struct Row {
  StepProfile step;
  double count = 0, multiply_adds = 0, bytes = 0;  // over all the runs, since a loop's turns may differ in size
  std::vector<double> seconds{};

  [[nodiscard]] double median() const {
    std::vector<double> sorted = seconds;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
};

class Rows {
 public:
  void add_run(const std::vector<StepProfile>& steps) {
    ++runs_;
    for (const StepProfile& step : steps) {
      const auto [place, is_new] =
          places_.try_emplace(text("{} {} {}", step.kind, step.result, step.sources), rows_.size());
      Row& row = is_new ? rows_.emplace_back(Row{step}) : rows_[place->second];
      ++row.count;
      row.multiply_adds += static_cast<double>(step.multiply_adds);
      row.bytes += static_cast<double>(step.bytes);
      row.seconds.resize(runs_);
      row.seconds.back() += step.seconds;
    }
  }

  void print(const cpu::Limits& limits) const {
    double total = 0;
    for (const Row& row : rows_) total += row.median();
    std::map<std::string, Totals> kinds;
    Totals all;
    print_line("{:>10} {:>6} {:>8} {:>7} {:>6}  step", "time", "share", "GFLOP/s", "GB/s", "limit");
    for (const Row& row : rows_) {
      const auto runs = static_cast<double>(runs_);
      const double times = row.count / runs;
      Totals own = {row.median(), 2 * row.multiply_adds / runs, row.bytes / runs};
      own.floor = std::max(own.flops / limits.flops_per_second, own.bytes / limits.bytes_per_second);
      own.print(total, text("{}{} {}  {}", times == 1 ? "" : text("{:g} x ", times), row.step.kind, row.step.result,
                            join(row.step.sources)));
      kinds[row.step.kind.find('+') == std::string::npos ? row.step.kind : "chain"] += own;
      all += own;
    }
    print_line("");
    std::vector<std::pair<std::string, Totals>> by_time(kinds.begin(), kinds.end());
    std::ranges::sort(by_time, std::greater(), [](const auto& entry) { return entry.second.seconds; });
    for (const auto& [kind, totals] : by_time) totals.print(total, "every " + kind);
    all.print(total, text("all steps, as medians of {} runs", runs_));
  }

 private:
  struct Totals {
    double seconds = 0, flops = 0, bytes = 0, floor = 0;

    void operator+=(const Totals& other) {
      *this = {seconds + other.seconds, flops + other.flops, bytes + other.bytes, floor + other.floor};
    }
    void print(double total, const std::string& subject) const {
      const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
      print_line("{:>10} {:5.1f}% {:8.1f} {:7.1f} {:5.0f}%  {}", duration(seconds), 100 * ratio(seconds, total),
                 ratio(flops, seconds) / 1e9, ratio(bytes, seconds) / 1e9, 100 * ratio(floor, seconds), subject);
    }
  };

  size_t runs_ = 0;
  std::vector<Row> rows_;
  std::map<std::string, size_t> places_;
};

cpu::Limits measure_machine(const Options& options) {
  // More threads would reach the same rates, and take longer.
  const int threads = std::min(options.context.threads, available_processors());
  return with_progress("measuring the machine", [&] { return cpu::measure_limits(threads); });
}

void print_limits(const cpu::Limits& limits) {
  print_line("limits: {} in float32 ({}), {} from memory", quantity(limits.flops_per_second, "FLOP/s"), limits.isa,
             quantity(limits.bytes_per_second, "B/s"));
}

}  // namespace

void profile_command(const Options& options) {
  const FirstRun first(options);
  Rows rows;
  std::vector<StepProfile> steps;
  FirstRun::repeat(options.runs, [&] {
    Profiler profiler;
    static_cast<void>(first.model->run(first.inputs.tensors));
    steps = profiler.take_steps();
    rows.add_run(steps);
  });
  const cpu::Limits limits = measure_machine(options);

  print_line("back end: {}", first.model->context().backend_description());
  print_limits(limits);
  rows.print(limits);
  if (options.output.empty()) return;
  const std::string trace = chrome_trace(steps);
  replace_file(options.output, {std::as_bytes(std::span(trace))});
  print_line("saved the last run's trace as {}", quote(options.output));
}

void limits_command(const Options& options) {
  const cpu::Limits limits = measure_machine(options);
  if (options.json) return print_line("{}", to_json(limits));
  print_limits(limits);
}

}  // namespace weft::cli
