// Finds where a signal rises, with one graph that serves signals of any length.

#include <stdio.h>
#include <stdlib.h>
#include <weftnn/weftnn.h>

static void check(weftnn_status status) {
  if (status == WEFTNN_OK) return;
  fprintf(stderr, "%s\n", weftnn_last_error_message());
  exit(EXIT_FAILURE);
}

static weftnn_graph* build(weftnn_context* context) {
  weftnn_builder* b;
  check(weftnn_builder_create(context, &b));

  weftnn_sizes shape = WEFTNN_SIZES(1, 1, 1, 0);
  shape.names = (const char*[]){NULL, NULL, NULL, "length"};
  const float weights[] = {-1, 1};
  const weftnn_conv2d_options options = {.padding = WEFTNN_SIZES(0, 0, 1, 0), .label = "difference"};
  const weftnn_operand *signal, *filter, *steps, *rises;
  check(weftnn_builder_input(b, "signal", WEFTNN_FLOAT32, shape, &signal));
  check(weftnn_builder_constant(b, WEFTNN_FLOAT32, WEFTNN_SIZES(1, 1, 1, 2), weights, sizeof weights, &filter));
  check(weftnn_builder_conv2d(b, signal, filter, &options, &steps));
  check(weftnn_builder_relu(b, steps, NULL, &rises));

  weftnn_graph* graph;
  check(weftnn_builder_build(b, NULL, &(weftnn_named_operand){"rises", rises}, 1, &graph));
  weftnn_builder_release(b);
  return graph;
}

int main(void) {
  weftnn_context* context;
  check(weftnn_context_create(NULL, &context));
  weftnn_graph* graph = build(context);

  // The input lies in our own memory, and the output in the context's.
  enum { LENGTH = 6 };
  float samples[LENGTH] = {0, 0, 3, 3, 1, 5};
  const weftnn_sizes shape = WEFTNN_SIZES(1, 1, 1, LENGTH);
  weftnn_named_tensor input = {.name = "signal"}, output = {.name = "rises"};
  check(weftnn_context_import_tensor(context, WEFTNN_FLOAT32, shape, 0, samples, sizeof samples, &input.tensor));
  check(weftnn_context_create_tensor(context, WEFTNN_FLOAT32, shape, WEFTNN_TENSOR_READABLE, &output.tensor));
  check(weftnn_context_dispatch(context, graph, &input, 1, &output, 1));

  float rises[LENGTH];
  check(weftnn_context_read_tensor(context, output.tensor, rises, sizeof rises));
  printf("rises:");
  for (int i = 0; i < LENGTH; ++i) printf(" %g", rises[i]);
  printf("\n");

  weftnn_tensor_release(input.tensor);
  weftnn_tensor_release(output.tensor);
  weftnn_graph_release(graph);
  weftnn_context_release(context);
  return EXIT_SUCCESS;
}
