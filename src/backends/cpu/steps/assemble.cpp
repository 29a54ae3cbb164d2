// Steps that only put elements in place.
#include <numeric>

#include "backends/cpu/steps/steps.h"
#include "backends/cpu/steps/strided_copy.h"
#include "core/random.h"

namespace weft::cpu {

void add_copy(Planner& planner, const View& from, const View& to) {
  if (to.size() == 0) return;
  planner.add_step(
      [copy = StridedCopy(planner.kernels(), from, to), from = from.address, to = to.address](const Frame& frame) {
        frame.parallel_ranges(
            copy.loops().tile_count(), copy.loops().tile_size(),
            [&](int64_t first, int64_t end, std::byte*) { copy.run(frame.at(from), frame.at(to), first, end); });
      });
}

void add_fill(Planner& planner, Number value, const View& to) {
  if (to.size() == 0) return;
  const Tensor element = Tensor::of(to.type, Extents(to.rank(), 1), {&value, 1});
  add_copy(planner, planner.constant(element).broadcast(to.extents), to);
}

void add_padded_copy(Planner& planner, const View& from, const Extents& before, Number value, const View& to) {
  View inside = to;
  for (int axis = 0; axis < to.rank(); ++axis) {
    const int64_t end = before[axis] + from.extents[axis];
    add_fill(planner, value, inside.sliced(axis, 0, before[axis]));
    add_fill(planner, value, inside.sliced(axis, end, to.extents[axis] - end));
    inside = inside.sliced(axis, before[axis], from.extents[axis]);
  }
  add_copy(planner, from, inside);
}

void plan(Planner& planner, const prim::Pad& pad) {
  Extents before;
  for (const Dim& dim : pad.before) before.push_back(planner.size_of(dim));
  add_padded_copy(planner, planner.input(0), before, pad.value, planner.result());
}

void plan(Planner& planner, const prim::Concat& concat) {
  const View& result = planner.result();
  int64_t start = 0;
  for (size_t i = 0; i < planner.node().inputs().size(); ++i) {
    const View& part = planner.input(i);
    if (part.address.buffer != result.address.buffer)
      add_copy(planner, part, result.sliced(concat.axis, start, part.extents[concat.axis]));
    start += part.extents[concat.axis];
  }
}

void plan(Planner& planner, const prim::Unpack& /*unpack*/) {
  const View& bytes = planner.dense_input(0);
  const int sign = planner.node().type() == DataType::kInt8 ? 8 : 0;
  planner.add_step([=, count = bytes.size(), from = bytes.address, to = planner.result().address](const Frame& frame) {
    frame.parallel_ranges(count, 1, [&](int64_t first, int64_t end, std::byte*) {
      const auto* pairs = frame.at<const uint8_t>(from);
      auto* elements = frame.at<int8_t>(to);
      for (int64_t i = first; i < end; ++i) {
        elements[2 * i] = static_cast<int8_t>(((pairs[i] & 0xF) ^ sign) - sign);
        elements[2 * i + 1] = static_cast<int8_t>((pairs[i] >> 4 ^ sign) - sign);
      }
    });
  });
}

void plan(Planner& planner, const prim::Constant& in_file) {
  planner.add_step([tensor = in_file.tensor, to = planner.result().address](const Frame& frame) {
    constexpr int64_t kPiece = 256 << 10;
    frame.parallel_ranges(ceil_div(tensor.byte_size(), kPiece), kPiece, [&](int64_t first, int64_t end, std::byte*) {
      tensor.read_into(frame.at(to), first * kPiece, std::min(end * kPiece, tensor.byte_size()));
    });
  });
}

void plan(Planner& planner, const prim::Measure& measure) {
  Tensor sizes(DataType::kInt64, planner.extents());
  std::ranges::transform(measure.dims, sizes.elements<int64_t>().begin(),
                         [&](const Dim& dim) { return planner.size_of(dim); });
  add_copy(planner, planner.constant(sizes), planner.result());
}

void plan(Planner& planner, const prim::Iota& /*iota*/) {
  planner.add_step([to = planner.result().address, count = planner.extents()[0]](const Frame& frame) {
    std::iota(frame.at<int64_t>(to), frame.at<int64_t>(to) + count, int64_t{0});
  });
}

void plan(Planner& planner, const prim::Random& random) {
  planner.add_step(
      [random, to = planner.result().address, count = element_count(planner.extents())](const Frame& frame) {
        constexpr int64_t kCostOfANumber = 8;
        const RandomDraw draw(random.seed, random.runs->fetch_add(1));
        frame.parallel_ranges(count, kCostOfANumber, [&](int64_t first, int64_t end, std::byte*) {
          auto* numbers = frame.at<float>(to);
          for (int64_t i = first; i < end; ++i) numbers[i] = draw.at(i);
        });
      });
}

}  // namespace weft::cpu
