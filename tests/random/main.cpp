// Holds the CPU back end to the reference on random graphs.
#include <charconv>
#include <cstdio>
#include <exception>
#include <optional>
#include <span>
#include <string_view>

#include "core/error.h"
#include "random/check.h"
#include "random/generate.h"
#include "random/tally.h"

namespace weft::random_graphs {
namespace {

struct Seeds {
  uint64_t first = 0;
  uint64_t count = 2000;
};

void print(const std::string& lines) {
  std::fputs(lines.c_str(), stdout);
  std::fflush(stdout);
}

Seeds parse(std::span<char*> arguments) {
  Seeds seeds;
  for (size_t i = 0; i < arguments.size(); i += 2) {
    const std::string_view flag = arguments[i];
    const std::string_view value = i + 1 < arguments.size() ? arguments[i + 1] : "";
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, flag == "--first" ? seeds.first : seeds.count);
    if ((flag != "--first" && flag != "--count") || error != std::errc() || stop != end) {
      fail("usage: weftnn_random_graphs [--first SEED] [--count GRAPHS]");
    }
  }
  return seeds;
}

bool passes(Seeds seeds) {
  constexpr int kMostFailures = 20;
  Tally tally;
  int failures = 0;
  for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count && failures < kMostFailures; ++seed) {
    std::optional<Case> drawn;
    try {
      tally.add(drawn.emplace(generate(seed)));
      check(*drawn);
    } catch (const std::exception& error) {
      ++failures;
      print(text("seed {}: {}\n{}\n", seed, error.what(), drawn ? listing(drawn->graph) : ""));
    }
  }
  print(tally.summary());
  const std::vector<std::string> shortcomings = tally.shortcomings();
  for (const std::string& shortcoming : shortcomings) print(shortcoming + "\n");
  print(text("{} failed\n", failures));
  return failures == 0 && shortcomings.empty();
}

}  // namespace
}  // namespace weft::random_graphs

int main(int argc, char** argv) {
  try {
    return weft::random_graphs::passes(weft::random_graphs::parse(std::span(argv, argc).subspan(1))) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
