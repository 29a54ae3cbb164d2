#include "backends/cpu/isa.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "backends/cpu/cpu.h"
#include "core/error.h"

namespace weft::cpu {

// clang-format off
namespace baseline { extern const Kernels kKernels; }
namespace avx2 { extern const Kernels kKernels; }
namespace avx512 { extern const Kernels kKernels; }
namespace neon { extern const Kernels kKernels; }
// clang-format on

namespace {

struct Isa {
  std::string_view name;
  const Kernels* kernels;
  bool present;
};

/// Worst first.
std::vector<Isa> known_isas() {
#ifdef __x86_64__
  // Every processor with AVX2, FMA and BMI2 also has the F16C that the kernels are built with.
  const bool has_avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return {{"baseline", &baseline::kKernels, __builtin_cpu_supports("ssse3") != 0},
          {"avx2", &avx2::kKernels, has_avx2},
          {"avx512", &avx512::kKernels, has_avx2 && has_avx512}};
#else
  // NEON is part of Arm64, so it is also the baseline.
  return {{"baseline", &neon::kKernels, true}, {"neon", &neon::kKernels, true}};
#endif
}

}  // namespace

const Kernels& choose_kernels(std::string_view limit) {
  if (const char* from_environment = std::getenv("WEFTNN_ISA"); limit.empty() && from_environment != nullptr) {
    limit = from_environment;
  }
  const Kernels* best = nullptr;
  std::vector<std::string_view> names;
  for (const Isa& isa : known_isas()) {
    if (isa.present) best = isa.kernels;
    names.push_back(isa.name);
    if (isa.name == limit) break;
  }
  if (!limit.empty() && names.back() != limit) {
    fail("{} is not an instruction set for this processor; WEFTNN_ISA may be {}", quote(limit), join(names));
  }
  if (best == nullptr) fail(ErrorCode::kNotSupported, "this processor lacks SSSE3, the least that weftnn needs");
  return *best;
}

bool has_fast_integer_products([[maybe_unused]] const Kernels& kernels) {
#ifdef __x86_64__
  return &kernels != &avx512::kKernels || __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

std::vector<std::string_view> available_isas() {
  std::vector<std::string_view> names;
  for (const Isa& isa : known_isas()) {
    if (isa.present && isa.name == isa.kernels->isa) names.push_back(isa.name);
  }
  return names;
}

}  // namespace weft::cpu
