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
  for (int64_t row = 0; row < rows; ++row) {
    T* to = reinterpret_cast<T*>(result.data + row * result.stride);
    for_vectors<T>(columns, [&](int64_t i, const auto& access) WEFTNN_INLINE {
      access.store(apply<kOpcode>(access.load(readers.at(row, i))...), to + i);
    });
  }
}

/// Does kAbreast rows, which may all be the same one.
template <Opcode kOpcode>
HWY_NOINLINE void map_abreast(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t columns) {
  for_vectors(columns, [&](int64_t i, const auto& access) WEFTNN_INLINE {
    Floats results[kAbreast];
    WEFTNN_UNROLL for (int r = 0; r < kAbreast; ++r) results[r] =
        apply<kOpcode>(access.load(from + r * from_stride + i));
    WEFTNN_UNROLL for (int r = 0; r < kAbreast; ++r) access.store(results[r], to + r * to_stride + i);
  });
}

template <Opcode kOpcode>
HWY_INLINE void map_activation(const Rows argument, const Rows result, int64_t rows, int64_t columns) {
  const int64_t from_stride = argument.stride / static_cast<int64_t>(sizeof(float));
  const int64_t to_stride = result.stride / static_cast<int64_t>(sizeof(float));
  const int64_t piece = columns / (kAbreast * kLanes) * kLanes;  // a row that is left over is cut into such
  for (int64_t row = 0; row < rows;) {
    const float* from = reinterpret_cast<const float*>(argument.data) + row * from_stride;
    float* to = reinterpret_cast<float*>(result.data) + row * to_stride;
    if (row + kAbreast <= rows) {
      map_abreast<kOpcode>(from, from_stride, to, to_stride, columns);
      row += kAbreast;
    } else {
      map_abreast<kOpcode>(from, piece, to, piece, piece);
      map_abreast<kOpcode>(from + kAbreast * piece, 0, to + kAbreast * piece, 0, columns - kAbreast * piece);
      ++row;
    }
  }
}

template <Opcode kOpcode, typename T>
void map(const Rows* arguments, const Rows& result, int64_t rows, int64_t columns) {
  if constexpr (kOpcode >= Opcode::kTanh && needs_float(kOpcode)) {
    map_activation<kOpcode>(arguments[0], result, rows, columns);
  } else {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) WEFTNN_INLINE {
      map_rows<kOpcode, T>(result, rows, columns, Reader<T>(arguments[kIndex])...);
    }(std::make_index_sequence<arity(kOpcode)>());
  }
}

template <typename T, Opcode kOpcode = Opcode::kAbs>
MapKernel find(Opcode opcode) {
  if constexpr (kOpcode == Opcode::kWhere) {
    return map<kOpcode, std::make_unsigned_t<hwy::MakeSigned<T>>>;  // it only moves bits
  } else {
    if constexpr (kOpcode != Opcode::kBitCast && kOpcode != Opcode::kQuantize &&
                  !(std::is_floating_point_v<T> ? needs_integer(kOpcode) : needs_float(kOpcode))) {
      if (opcode == kOpcode) return map<kOpcode, T>;
    }
    return find<T, static_cast<Opcode>(static_cast<int>(kOpcode) + 1)>(opcode);
  }
}

template <typename T>
void quantize_rows(const Rows* arguments, const Rows& shared_result, int64_t rows, int64_t columns) {
  const Rows result = shared_result;
  const Reader<float> values(arguments[0]), scales(arguments[1]), zero_points(arguments[2]);
  const Rebind<T, Tag<float>> bytes;
  const Floats most = splat(256);  // more steps than these saturate from any zero point
  for (int64_t row = 0; row < rows; ++row) {
    T* to = reinterpret_cast<T*>(result.data + row * result.stride);
    for_vectors(columns, [&]<typename Access>(int64_t i, const Access& access) WEFTNN_INLINE {
      const Floats steps = Div(access.load(values.at(row, i)), access.load(scales.at(row, i)));
      const auto rounded = nearest_in_range(IfThenZeroElse(IsNaN(steps), clamp(steps, Neg(most), most)));
      const auto codes = DemoteTo(bytes, Add(rounded, nearest_in_range(access.load(zero_points.at(row, i)))));
      if constexpr (std::is_same_v<Access, Whole<float>>) return StoreU(codes, bytes, to + i);
      T lanes[kLanes];
      StoreU(codes, bytes, lanes);
      std::memcpy(to + i, lanes, columns - i);
    });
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

MapKernel find_quantize(DataType to) { return to == DataType::kInt8 ? quantize_rows<int8_t> : quantize_rows<uint8_t>; }

MapKernel find_splat(int64_t element_bytes) {
  return with_size(element_bytes, []<typename T>(T) -> MapKernel { return splat_rows<T>; });
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
