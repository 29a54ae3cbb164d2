// One loop for each opcode and working type. ElementProgram strings them together.
#include <utility>

#include "backends/cpu/kernels/entry_points.h"
#include "backends/cpu/kernels/operations.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

template <typename T>
class Reader {
 public:
  WEFTNN_INLINE explicit Reader(const Rows& rows) : rows_(rows), column_mask_(rows.literal ? 0 : -1) {}
  [[nodiscard]] HWY_INLINE const T* at(int64_t row, int64_t column) const {
    return reinterpret_cast<const T*>(rows_.data + row * rows_.stride) + (column & column_mask_);
  }

 private:
  Rows rows_;
  int64_t column_mask_;
};

template <Opcode kOpcode, typename T, typename... Readers>
HWY_INLINE void map_rows(const Rows result, int64_t rows, int64_t columns, const Readers... readers) {
  // An activation is one long chain of dependent instructions. Several abreast keep the processor's pipes full.
  constexpr int kAbreast = kOpcode >= Opcode::kTanh && needs_float(kOpcode) ? kRegisters / 8 : 1;
  for (int64_t row = 0; row < rows; ++row) {
    T* to = reinterpret_cast<T*>(result.data + row * result.stride);
    int64_t done = 0;
    for (; kAbreast > 1 && done + kAbreast * kLanesOf<T> <= columns; done += kAbreast * kLanesOf<T>) {
      Vector<T> results[kAbreast];
      WEFTNN_UNROLL for (int v = 0; v < kAbreast; ++v) {
        results[v] = apply<kOpcode>(LoadU(Tag<T>(), readers.at(row, done + v * kLanesOf<T>))...);
      }
      WEFTNN_UNROLL for (int v = 0; v < kAbreast; ++v) StoreU(results[v], Tag<T>(), to + done + v * kLanesOf<T>);
    }
    for_vectors<T>(columns - done, [&](int64_t i, const auto& access) WEFTNN_INLINE {
      access.store(apply<kOpcode>(access.load(readers.at(row, done + i))...), to + done + i);
    });
  }
}

template <Opcode kOpcode, typename T>
void map(const Rows* arguments, const Rows& result, int64_t rows, int64_t columns) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) WEFTNN_INLINE {
    map_rows<kOpcode, T>(result, rows, columns, Reader<T>(arguments[kIndex])...);
  }(std::make_index_sequence<arity(kOpcode)>());
}

template <typename T, Opcode kOpcode = Opcode::kAbs>
MapKernel find(Opcode opcode) {
  if constexpr (kOpcode == Opcode::kWhere) {
    return map<kOpcode, std::make_unsigned_t<hwy::MakeSigned<T>>>;  // it only moves bits
  } else {
    if constexpr (kOpcode != Opcode::kBitCast &&
                  !(std::is_floating_point_v<T> ? needs_integer(kOpcode) : needs_float(kOpcode))) {
      if (opcode == kOpcode) return map<kOpcode, T>;
    }
    return find<T, static_cast<Opcode>(static_cast<int>(kOpcode) + 1)>(opcode);
  }
}

template <typename T>
void splat_rows(const Rows* arguments, const Rows& result, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    T value;
    std::memcpy(&value, arguments[0].data + row * arguments[0].stride, sizeof value);
    T* to = reinterpret_cast<T*>(result.data + row * result.stride);
    for_vectors<T>(columns,
                   [&](int64_t i, const auto& access) WEFTNN_INLINE { access.store(Set(Tag<T>(), value), to + i); });
  }
}

}  // namespace

MapKernel find_map(Opcode opcode, DataType type) {
  return with_working_type(type, [&]<typename T>(T) { return find<T>(opcode); });
}

MapKernel find_splat(int64_t element_bytes) {
  return with_size(element_bytes, []<typename T>(T) -> MapKernel { return splat_rows<T>; });
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
