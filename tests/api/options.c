// One call for each kind of option, as C spells it. c_test.cpp holds the results to those of the same calls in C++.

#include <weftnn/weftnn.h>

/// `x` is float32[2, 3]. Returns how many outputs it has written. A call that fails leaves its output null.
size_t call_with_every_option(weftnn_builder* b, const weftnn_operand* x, weftnn_named_operand* outputs) {
  size_t count = 0;
#define OUTPUT(label) (outputs[count].name = (label), &outputs[count++].operand)

  weftnn_builder_relu(b, x, NULL, OUTPUT("none"));
  weftnn_builder_cumulative_sum(b, x, 1, &(weftnn_cumulative_sum_options){.exclusive = true}, OUTPUT("bool"));
  weftnn_builder_triangular(b, x, &(weftnn_triangular_options){.upper = weftnn_bool(false)}, OUTPUT("true by default"));
  weftnn_builder_triangular(b, x, &(weftnn_triangular_options){.diagonal = 1}, OUTPUT("signed"));
  weftnn_builder_linear(b, x, &(weftnn_linear_options){.alpha = weftnn_real(0), .beta = 0.5}, OUTPUT("double"));
  weftnn_builder_clamp(b, x, &(weftnn_clamp_options){.max_value = weftnn_int(2)}, OUTPUT("number"));
  weftnn_builder_pad(b, x, WEFTNN_SIZES(0, 1), WEFTNN_SIZES(0, 0), &(weftnn_pad_options){.mode = "edge"},
                     OUTPUT("choice"));
  weftnn_builder_reduce_sum(b, x, &(weftnn_reduce_options){.axes = WEFTNN_SIZES(1)}, OUTPUT("list"));
  weftnn_builder_reduce_sum(b, x, &(weftnn_reduce_options){.axes = weftnn_no_sizes()}, OUTPUT("empty list"));
  weftnn_builder_reduce_sum(b, x, &(weftnn_reduce_options){.label = "all"}, OUTPUT("no list"));

  const weftnn_operand *whole = NULL, *image = NULL, *corner = NULL, *weight = NULL, *state = NULL;
  weftnn_builder_arg_max(b, x, 1, &(weftnn_arg_min_max_options){.output_data_type = WEFTNN_INT64}, &whole);
  weftnn_builder_cast(b, whole, WEFTNN_FLOAT32, NULL, OUTPUT("data type"));
  weftnn_builder_reshape(b, x, WEFTNN_SIZES(1, 1, 2, 3), NULL, &image);
  weftnn_builder_resample2d(b, image, &(weftnn_resample2d_options){.scales = WEFTNN_REALS(1, 2)}, OUTPUT("floats"));

  weftnn_builder_slice(b, x, WEFTNN_SIZES(0, 0), WEFTNN_SIZES(1, 1), NULL, &state);
  weftnn_builder_slice(b, x, WEFTNN_SIZES(0, 2), WEFTNN_SIZES(1, 1), NULL, &corner);
  weftnn_builder_expand(b, state, WEFTNN_SIZES(3, 1), NULL, &weight);
  weftnn_builder_gru_cell(b, corner, weight, weight, state, 1,
                          &(weftnn_gru_cell_options){.activations = WEFTNN_WORDS("relu", "relu")}, OUTPUT("choices"));
  weftnn_builder_gemm(b, x, x, &(weftnn_gemm_options){.c = corner, .b_transpose = true}, OUTPUT("operand"));

  weftnn_operands rows = {0}, columns = {0};
  weftnn_builder_split(b, x, (weftnn_splits){.count = 2}, NULL, &rows);
  weftnn_builder_concat(b, rows, 1, NULL, OUTPUT("count of parts"));
  weftnn_builder_split(b, x, (weftnn_splits){.sizes = WEFTNN_SIZES(1, 2)}, &(weftnn_split_options){.axis = 1},
                       &columns);
  if (columns.count != 2) return 0;
  weftnn_builder_concat(b, WEFTNN_OPERANDS(columns.items[1], columns.items[0]), 1, NULL, OUTPUT("sizes of parts"));
  return count;
}
