#include "backends/cpu/kernels/entry_points.h"

#define WEFTNN_QUOTE_TOKEN(token) #token
#define WEFTNN_QUOTE(macro) WEFTNN_QUOTE_TOKEN(macro)

namespace weft::cpu::WEFTNN_ISA {

// Constant data, so that nothing of this instruction set runs before the processor is known to have it.
extern constinit const Kernels kKernels = {
    .isa = WEFTNN_QUOTE(WEFTNN_ISA),
    .lanes = kLanes,
    .panel_vectors = kPanelVectors,
    .converts_halves = kConvertsHalves,
    .multiply = multiply,
    .expand_panel = expand_panel,
    .multiply_row = multiply_row,
    .narrow_rows = narrow_rows,
    .narrow_panel = narrow_panel,
    .depthwise = depthwise,
    .winograd_filter = winograd_filter,
    .winograd_input = winograd_input,
    .winograd_output = winograd_output,
    .interpolate = interpolate,
    .interpolate_lanes = interpolate_lanes,
    .weigh_scores = weigh_scores,
    .attend = attend,
    .scale_rows = scale_rows,
    .softmax = softmax,
    .normalize = normalize,
    .map = find_map,
    .cast = find_cast,
    .quantize = find_quantize,
    .splat = find_splat,
    .reducer = find_reducer,
    .arg_reducer = find_arg_reducer,
    .copy = find_copy,
    .spin_multiply_adds = spin_multiply_adds,
    .read_through = read_through,
};

}  // namespace weft::cpu::WEFTNN_ISA
