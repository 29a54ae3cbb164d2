#include <array>
#include <cstring>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

template <typename T, typename Sum>
void scan_row(const std::byte* input, std::byte* output, int64_t length) {
  Sum sum = 0;
  for (int64_t i = 0; i < length; ++i) {
    sum += reinterpret_cast<const T*>(input)[i];
    reinterpret_cast<T*>(output)[i] = static_cast<T>(sum);
  }
}

auto* find_row_scan(DataType type) {
  // A row is one chain of additions however wide they are, so floats may as well be summed in double.
  if (is_float(type)) return scan_row<float, double>;
  return byte_size(type) == 4 ? scan_row<uint32_t, uint32_t> : scan_row<uint64_t, uint64_t>;
}

}  // namespace

void plan(Planner& planner, const prim::Scan& scan) {
  constexpr int64_t kBand = 1024;  // of the inner axes
  const View& input = planner.dense_input(0);
  const AxisSplit split = split_at(input.extents, scan.axis);
  const int64_t bytes = byte_size(input.type);
  const int64_t bands = ceil_div(split.inner, kBand);
  const MapKernel add = planner.kernels().map(prim::Opcode::kAdd, input.type);
  planner.add_step([=, source = input.address, result = planner.result().address,
                    scan_row = find_row_scan(input.type)](const Frame& frame) {
    const auto [outer, extent, inner] = split;
    const int64_t stride = inner * bytes;
    frame.parallel_ranges(outer * bands, extent * std::min(inner + 4, kBand),
                          [&](int64_t first, int64_t end, std::byte*) {
                            for (int64_t item = first; item < end; ++item) {
                              const int64_t column = item % bands * kBand;
                              const int64_t columns = std::min(kBand, inner - column);
                              const int64_t offset = item / bands * extent * stride + column * bytes;
                              std::byte* from = frame.at(source) + offset;
                              std::byte* to = frame.at(result) + offset;
                              if (inner == 1) {
                                scan_row(from, to, extent);
                                continue;
                              }
                              std::memcpy(to, from, columns * bytes);
                              const std::array<Rows, 2> above_and_next = {{{to, stride}, {from + stride, stride}}};
                              add(above_and_next.data(), {to + stride, stride}, extent - 1, columns);
                            }
                          });
  });
}

}  // namespace weft::cpu
