// Measures each transcendental kernel's worst error over the float32 range, against the C library in double.
//
// Usage: weftnn-ulp [STEP]. It tries every STEP-th bit pattern (default 1) and prints a Markdown table.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <numbers>
#include <vector>

#include "backends/cpu/cpu.h"
#include "backends/cpu/isa.h"
#include "core/text.h"

namespace {

using weft::prim::Opcode;

struct Function {
  const char* name;
  Opcode opcode;
  double (*exact)(double);
};

constexpr Function kFunctions[] = {
    {"exp", Opcode::kExp, [](double x) { return std::exp(x); }},
    {"expm1 (in elu)", Opcode::kExpm1, [](double x) { return std::expm1(x); }},
    {"log", Opcode::kLog, [](double x) { return std::log(x); }},
    {"sqrt", Opcode::kSqrt, [](double x) { return std::sqrt(x); }},
    {"sin", Opcode::kSin, [](double x) { return std::sin(x); }},
    {"cos", Opcode::kCos, [](double x) { return std::cos(x); }},
    {"tan", Opcode::kTan, [](double x) { return std::tan(x); }},
    {"atan", Opcode::kAtan, [](double x) { return std::atan(x); }},
    {"tanh", Opcode::kTanh, [](double x) { return std::tanh(x); }},
    {"erf", Opcode::kErf, [](double x) { return std::erf(x); }},
    {"sigmoid", Opcode::kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"softplus", Opcode::kSoftplus, [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
    {"gelu", Opcode::kGelu, [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
};

/// In units of float32's spacing at the exact value.
double error_in_ulp(float found, double exact) {
  using Limits = std::numeric_limits<float>;
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(exact) || std::isnan(found)) return std::isnan(exact) == std::isnan(found) ? 0 : Limits::infinity();
  if (std::isinf(rounded)) return found == rounded ? 0 : Limits::infinity();
  constexpr uint32_t kExponentBits = 0x7F800000;
  const double power_of_two = std::bit_cast<float>(std::bit_cast<uint32_t>(rounded) & kExponentBits);
  return std::abs(found - exact) / std::max<double>(power_of_two * Limits::epsilon(), Limits::denorm_min());
}

/// For each instruction set.
std::vector<double> worst_errors(const Function& function, uint64_t step) {
  constexpr size_t kBlock = 4096;
  std::vector<weft::cpu::MapKernel> kernels;
  for (const auto isa : weft::cpu::available_isas()) {
    kernels.push_back(weft::cpu::choose_kernels(isa).map(function.opcode, weft::DataType::kFloat32));
  }
  std::vector<double> worst(kernels.size());
  std::vector<float> inputs(kBlock);
  std::vector<float> found(kBlock);
  std::vector<double> exact(kBlock);
  for (uint64_t bits = 0; bits <= std::numeric_limits<uint32_t>::max();) {
    for (size_t i = 0; i < kBlock; ++i, bits += step) {
      inputs[i] = std::bit_cast<float>(static_cast<uint32_t>(bits));
      exact[i] = function.exact(inputs[i]);
    }
    for (size_t isa = 0; isa < kernels.size(); ++isa) {
      const weft::cpu::Rows argument = {reinterpret_cast<std::byte*>(inputs.data())};
      kernels[isa](&argument, {reinterpret_cast<std::byte*>(found.data())}, 1, kBlock);
      for (size_t i = 0; i < kBlock; ++i) worst[isa] = std::max(worst[isa], error_in_ulp(found[i], exact[i]));
    }
  }
  return worst;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const uint64_t step = argc > 1 ? std::max(std::strtoull(argv[1], nullptr, 10), 1ULL) : 1;
  const auto isas = weft::cpu::available_isas();
  std::cout << "| Function | " << weft::join(isas, " | ") << " |\n| --- |";
  for (size_t i = 0; i < isas.size(); ++i) std::cout << " --- |";
  for (const Function& function : kFunctions) {
    std::cout << "\n| " << function.name << " |";
    for (const double error : worst_errors(function, step))
      std::cout << weft::text(" {:.1f} |", std::ceil(error * 10) / 10);
  }
  std::cout << '\n';
}
