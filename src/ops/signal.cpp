// dft, an extension: the discrete Fourier transform of [..., n, 2], whose last axis holds real and imaginary parts.
#include "ops/table.h"

namespace weft {
namespace {

Descriptors infer_dft(Check& check) {
  check.require(check.input().shape.back(), Relation::kEquals, 2, "the last dimension of input");
  return like_input(check);
}

prim::Values lower_dft(const Lowering& call) { return {fourier(call.input(), call.flag("inverse"))}; }

}  // namespace

void add_signal(Table& table) {
  table
      .add("dft", {{"input", kFloatTypes, {.min = 2}}}, {option("inverse", OptionKind::kBool, false)}, infer_dft,
           lower_dft)
      .extension = true;
}

}  // namespace weft
