#include <utility>

#include "backends/cpu/steps/element_program.h"
#include "backends/cpu/steps/loops.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

struct MapStep {
  std::vector<View> arrays;  // the operands, then the result
  Loops loops;
  ElementProgram program;

  void operator()(const Frame& frame) const {
    const int64_t cost = loops.tile_size() * program.cost();
    frame.parallel_ranges(loops.tile_count(), cost, [&](int64_t first, int64_t end, std::byte* scratch) {
      std::array<Rows, Loops::kMaxArrays> rows;
      for (int64_t index = first; index < end; ++index) {
        const Loops::Tile tile = loops.tile(index);
        for (size_t i = 0; i < arrays.size(); ++i) {
          const int64_t bytes = byte_size(arrays[i].type);
          rows[i] = {frame.at(arrays[i].address) + tile.offsets[i] * bytes, loops.rows().strides[i] * bytes};
        }
        program.run(rows, rows[arrays.size() - 1], tile.rows, tile.columns, scratch);
      }
    });
  }
};

}  // namespace

void plan(Planner& planner, const prim::Map& map) {
  const Extents& extents = planner.extents();
  int inner_axis = static_cast<int>(extents.size()) - 1;
  while (inner_axis >= 0 && extents[inner_axis] == 1) --inner_axis;

  std::vector<View> arrays;
  Repeats repeats;
  for (size_t i = 0; i < planner.node().inputs().size(); ++i) {
    const int64_t stride = inner_axis < 0 ? 1 : planner.input(i).broadcast(extents).strides[inner_axis];
    arrays.push_back((stride == 0 || stride == 1 ? planner.input(i) : planner.dense_input(i)).broadcast(extents));
    repeats.push_back(stride == 0);
  }
  std::optional<size_t> reusable;
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (planner.can_overwrite(i)) reusable = i;
  }
  arrays.push_back(planner.result(reusable));

  Loops::Strides strides;
  for (const View& array : arrays) strides.push_back(&array.strides);
  Loops loops(extents, strides);
  ElementProgram program(planner.kernels(), map.expression, repeats);
  const int64_t scratch_bytes = program.scratch_bytes();
  planner.add_step(MapStep{std::move(arrays), std::move(loops), std::move(program)}, scratch_bytes);
}

}  // namespace weft::cpu
