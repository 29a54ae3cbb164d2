// All that the library exports. Include <weftnn/weftnn.h>, which adds a typed function for each operator.
//
// Handles may be released in any order, since each keeps alive what it needs. Releasing null does nothing. `destroy` is
// WebNN's: it frees the contents at once, from any thread, and the handle must still be released. A builder is for one
// thread at a time, and everything else for any number. A function that fails leaves its results unwritten.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-*): this is C
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Errors and logging

typedef int32_t weftnn_status;
enum {
  WEFTNN_OK,
  WEFTNN_INVALID_ARGUMENT,  ///< WebNN's TypeError.
  WEFTNN_INVALID_STATE,     ///< A context or graph is destroyed, or a builder has built.
  WEFTNN_INVALID_FILE,
  WEFTNN_NOT_SUPPORTED,
  WEFTNN_OUT_OF_MEMORY,
  WEFTNN_INTERNAL_ERROR,
};

/// The message of this thread's last failure, valid until its next. Never null.
const char* weftnn_last_error_message(void);
const char* weftnn_version(void);

typedef int32_t weftnn_log_level;
enum { WEFTNN_LOG_OFF, WEFTNN_LOG_ERROR, WEFTNN_LOG_WARNING, WEFTNN_LOG_INFO, WEFTNN_LOG_DEBUG };
typedef void (*weftnn_log_callback)(void* user_data, weftnn_log_level level, const char* message);

/// For the whole process. Without a callback, messages go to stderr. A callback may run on several threads at once.
weftnn_status weftnn_set_logging(weftnn_log_level level, weftnn_log_callback callback, void* user_data);

// Values

typedef struct weftnn_context weftnn_context;
typedef struct weftnn_tensor weftnn_tensor;
typedef struct weftnn_graph weftnn_graph;
typedef struct weftnn_builder weftnn_builder;
/// Belongs to its builder, and is valid until that is released.
typedef struct weftnn_operand weftnn_operand;

typedef int32_t weftnn_data_type;
enum {
  WEFTNN_FLOAT32 = 1,
  WEFTNN_FLOAT16,
  WEFTNN_INT32,
  WEFTNN_UINT32,
  WEFTNN_INT64,
  WEFTNN_UINT64,
  WEFTNN_INT8,
  WEFTNN_UINT8,
  WEFTNN_INT4,  ///< Two to a byte, low nibble first.
  WEFTNN_UINT4,
};

enum { WEFTNN_MAX_RANK = 8 };

/// A shape, or any other list of integers. Each array that isn't null has `count` items.
typedef struct weftnn_sizes {
  const int64_t* values;
  size_t count;
  /// A name that isn't null or empty takes the place of the value, and stands for a size that is known only at
  /// dispatch. In an input's shape, "?" is a size that is tied to no other.
  const char* const* names;
  const int64_t* bounds;  ///< In an input's shape, the most that each named size may be, or 0 for no bound.
} weftnn_sizes;

typedef struct weftnn_descriptor {
  weftnn_data_type data_type;
  weftnn_sizes shape;
} weftnn_descriptor;

enum { WEFTNN_NUMBER_NONE, WEFTNN_NUMBER_REAL, WEFTNN_NUMBER_INT, WEFTNN_NUMBER_UINT };

/// WebNN's MLNumber. Make one with weftnn_real, weftnn_int or weftnn_uint.
typedef struct weftnn_number {
  int32_t kind;
  union {
    double real;
    int64_t signed_integer;
    uint64_t unsigned_integer;
  } value;
} weftnn_number;

// Contexts

enum { WEFTNN_POWER_DEFAULT, WEFTNN_POWER_HIGH_PERFORMANCE, WEFTNN_POWER_LOW };
enum { WEFTNN_DEVICE_ANY, WEFTNN_DEVICE_CPU, WEFTNN_DEVICE_GPU, WEFTNN_DEVICE_NPU };
/// Reduced precision lets large products and convolutions take 16-bit integers, where that is faster.
enum { WEFTNN_PRECISION_DEFAULT, WEFTNN_PRECISION_REDUCED };

/// Must work on any thread, until the context and all that was made with it are released.
typedef struct weftnn_allocator {
  void* (*allocate)(void* user_data, size_t bytes, size_t alignment);  ///< Returns null if it can't.
  void (*deallocate)(void* user_data, void* memory, size_t bytes, size_t alignment);
  void* user_data;
} weftnn_allocator;

/// Zero is the default of every member.
typedef struct weftnn_context_options {
  int32_t power_preference;    ///< WEFTNN_POWER_*
  int32_t device_type;         ///< WEFTNN_DEVICE_*. A hint: without such a device, the context uses the CPU.
  int32_t device_index;        ///< Among the devices of that type.
  int32_t threads;             ///< 0 for every available processor, or for one at low power.
  const char* backend;         ///< "cpu" or "reference". Null for the best.
  weftnn_allocator allocator;  ///< For tensors, weights and arenas.
  bool unaccelerated;          ///< WebNN's `accelerated: false`.
  int32_t precision;           ///< WEFTNN_PRECISION_*
  const char* cache_dir;       ///< Where compiled graphs are saved, and later mapped from. Null for nowhere.
  bool require_cache;          ///< Whether a graph that isn't there is an error.
  uint64_t reserved[16];       ///< Must be zero. Later versions put their options here.
} weftnn_context_options;

/// `options` may be null.
weftnn_status weftnn_context_create(const weftnn_context_options* options, weftnn_context** context);
/// Destroys its graphs and tensors too.
void weftnn_context_destroy(weftnn_context* context);
void weftnn_context_release(weftnn_context* context);
bool weftnn_context_accelerated(const weftnn_context* context);
/// For people, as in "cpu (avx512, 2 threads)".
const char* weftnn_context_description(const weftnn_context* context);

typedef struct weftnn_tensor_limits {
  const char* name;
  uint32_t data_types;  ///< Has the bit `1 << type` for each weftnn_data_type.
  uint32_t min_rank, max_rank;
} weftnn_tensor_limits;

typedef struct weftnn_operator_limits {
  const char* name;
  const weftnn_tensor_limits* tensors;  ///< The operands, in the order of weftnn_builder_call, then the results.
  size_t tensor_count;
} weftnn_operator_limits;

typedef struct weftnn_support_limits {
  const char* preferred_input_layout;
  uint64_t max_tensor_byte_length;
  weftnn_tensor_limits input, constant, output;
  const weftnn_operator_limits* operators;
  size_t operator_count;
} weftnn_support_limits;

/// The answer is valid until the context is released.
weftnn_status weftnn_context_op_support_limits(const weftnn_context* context, const weftnn_support_limits** limits);

// Tensors

enum {
  WEFTNN_TENSOR_READABLE = 1,
  WEFTNN_TENSOR_WRITABLE = 2,
  WEFTNN_TENSOR_ALLOW_EMPTY = 4,  ///< WebNN refuses a size of 0, but an ONNX decoder's first past has one.
  WEFTNN_TENSOR_CONSTANT = 8,     ///< Only reported, by weftnn_tensor_flags.
};

/// Filled with zeros.
weftnn_status weftnn_context_create_tensor(weftnn_context* context, weftnn_data_type data_type, weftnn_sizes shape,
                                           uint32_t flags, weftnn_tensor** tensor);
/// Over the caller's memory, which dispatch reads and writes in place. It must be aligned to its elements, and last
/// until the tensor is destroyed or released and no call is using it.
weftnn_status weftnn_context_import_tensor(weftnn_context* context, weftnn_data_type data_type, weftnn_sizes shape,
                                           uint32_t flags, void* memory, size_t bytes, weftnn_tensor** tensor);
/// Copies `data`, for weftnn_builder_constant_tensor.
weftnn_status weftnn_context_create_constant_tensor(weftnn_context* context, weftnn_data_type data_type,
                                                    weftnn_sizes shape, const void* data, size_t bytes,
                                                    weftnn_tensor** tensor);
weftnn_status weftnn_context_write_tensor(weftnn_context* context, weftnn_tensor* tensor, const void* data,
                                          size_t bytes);
weftnn_status weftnn_context_read_tensor(weftnn_context* context, const weftnn_tensor* tensor, void* data,
                                         size_t bytes);

/// Points into the handle. These three give zeros for null.
weftnn_descriptor weftnn_tensor_descriptor(const weftnn_tensor* tensor);
size_t weftnn_tensor_byte_length(const weftnn_tensor* tensor);
uint32_t weftnn_tensor_flags(const weftnn_tensor* tensor);
void weftnn_tensor_destroy(weftnn_tensor* tensor);
void weftnn_tensor_release(weftnn_tensor* tensor);

// Graphs

typedef struct weftnn_port {
  const char* name;
  weftnn_descriptor descriptor;
} weftnn_port;

typedef struct weftnn_ports {
  const weftnn_port* items;
  size_t count;
} weftnn_ports;

typedef struct weftnn_named_shape {
  const char* name;
  size_t rank;
  int64_t sizes[WEFTNN_MAX_RANK];
} weftnn_named_shape;

typedef struct weftnn_named_tensor {
  const char* name;
  weftnn_tensor* tensor;
} weftnn_named_tensor;

/// From an ONNX, .webnn or JSON file.
weftnn_status weftnn_context_load(weftnn_context* context, const char* path, weftnn_graph** graph);
/// From the contents of such a file, which must hold all of its weights. The graph keeps no pointer into them.
weftnn_status weftnn_context_load_from_memory(weftnn_context* context, const void* data, size_t bytes,
                                              weftnn_graph** graph);
/// Returns when the outputs are written. With up to 512 tensors, at sizes met lately, it allocates nothing.
weftnn_status weftnn_context_dispatch(weftnn_context* context, const weftnn_graph* graph,
                                      const weftnn_named_tensor* inputs, size_t input_count,
                                      const weftnn_named_tensor* outputs, size_t output_count);
/// Fills in a new readable and writable tensor for each of weftnn_graph_outputs, which the caller releases. Unlike a
/// dispatch, it needs no shapes beforehand, so it suits outputs whose sizes depend on values.
weftnn_status weftnn_context_run(weftnn_context* context, const weftnn_graph* graph, const weftnn_named_tensor* inputs,
                                 size_t input_count, weftnn_named_tensor* outputs, size_t output_count);

/// One step of a profiled dispatch.
typedef struct weftnn_step {
  const char* kind;            ///< What the back end did, as in "winograd".
  const char* const* sources;  ///< The calls that it stands for, as in `conv2d "stem"`.
  size_t source_count;
  const char* result;     ///< As in "float32[1, 56, 56, 64]".
  int64_t multiply_adds;  ///< Of its products and convolutions, counted as direct sums.
  int64_t bytes;          ///< Of its inputs, weights and result.
  double start, seconds;
} weftnn_step;
/// The step is valid only during the call.
typedef void (*weftnn_step_callback)(void* user_data, const weftnn_step* step);

/// Dispatches, and then calls `callback` for each step that it took.
weftnn_status weftnn_context_profile(weftnn_context* context, const weftnn_graph* graph,
                                     const weftnn_named_tensor* inputs, size_t input_count,
                                     const weftnn_named_tensor* outputs, size_t output_count,
                                     weftnn_step_callback callback, void* user_data);

/// These point into the handle.
weftnn_ports weftnn_graph_inputs(const weftnn_graph* graph);
weftnn_ports weftnn_graph_outputs(const weftnn_graph* graph);
/// Takes every input, in any order, and fills in one shape for each of weftnn_graph_outputs. Gives
/// WEFTNN_NOT_SUPPORTED if any is known only in mid-run.
weftnn_status weftnn_graph_compute_shapes(const weftnn_graph* graph, const weftnn_named_shape* inputs,
                                          size_t input_count, weftnn_named_shape* outputs, size_t output_count);
void weftnn_graph_destroy(weftnn_graph* graph);
void weftnn_graph_release(weftnn_graph* graph);

// Building

typedef struct weftnn_operands {
  const weftnn_operand* const* items;
  size_t count;
} weftnn_operands;

typedef struct weftnn_reals {
  const double* items;
  size_t count;
} weftnn_reals;

typedef struct weftnn_words {
  const char* const* items;
  size_t count;
} weftnn_words;

enum {
  WEFTNN_OPTION_NONE,  ///< The option is left out.
  WEFTNN_OPTION_BOOL,
  WEFTNN_OPTION_NUMBER,
  WEFTNN_OPTION_WORD,
  WEFTNN_OPTION_DATA_TYPE,
  WEFTNN_OPTION_SIZES,
  WEFTNN_OPTION_REALS,
  WEFTNN_OPTION_WORDS,
};

/// Any argument of an operator that is not an operand, under WebNN's name. Make one with a weftnn_option_* function.
typedef struct weftnn_option {
  const char* name;
  int32_t kind;
  union {
    bool flag;
    weftnn_number number;
    const char* word;
    weftnn_data_type data_type;
    weftnn_sizes sizes;
    weftnn_reals reals;
    weftnn_words words;
  } value;
} weftnn_option;

typedef struct weftnn_named_operand {
  const char* name;
  const weftnn_operand* operand;
} weftnn_named_operand;

/// `context` may be null, if one is given to weftnn_builder_build.
weftnn_status weftnn_builder_create(weftnn_context* context, weftnn_builder** builder);
void weftnn_builder_release(weftnn_builder* builder);

weftnn_status weftnn_builder_input(weftnn_builder* builder, const char* name, weftnn_data_type data_type,
                                   weftnn_sizes shape, const weftnn_operand** result);
/// Copies `data`.
weftnn_status weftnn_builder_constant(weftnn_builder* builder, weftnn_data_type data_type, weftnn_sizes shape,
                                      const void* data, size_t bytes, const weftnn_operand** result);
weftnn_status weftnn_builder_constant_scalar(weftnn_builder* builder, weftnn_data_type data_type, weftnn_number value,
                                             const weftnn_operand** result);
weftnn_status weftnn_builder_constant_tensor(weftnn_builder* builder, const weftnn_tensor* tensor,
                                             const weftnn_operand** result);

/// Calls an operator by its WebNN name. `operands` are in the order of the operator reference, with null for one that
/// is left out. `label` may be null. The list of results belongs to the builder.
weftnn_status weftnn_builder_call(weftnn_builder* builder, const char* name, const weftnn_operand* const* operands,
                                  size_t operand_count, const weftnn_option* options, size_t option_count,
                                  const char* label, weftnn_operands* results);
/// The same, for an operator that gives one operand and not a list.
weftnn_status weftnn_builder_call_one(weftnn_builder* builder, const char* name, const weftnn_operand* const* operands,
                                      size_t operand_count, const weftnn_option* options, size_t option_count,
                                      const char* label, const weftnn_operand** result);
/// Multiplies sizes, named ones too, as flattening needs. The product is a list of one, and belongs to the builder.
weftnn_status weftnn_builder_size_product(weftnn_builder* builder, weftnn_sizes factors, weftnn_sizes* product);

/// Compiles on `context`, or on the builder's own if that is null. A builder builds once.
weftnn_status weftnn_builder_build(weftnn_builder* builder, weftnn_context* context,
                                   const weftnn_named_operand* outputs, size_t output_count, weftnn_graph** graph);

/// An input or output whose name a format can't hold.
typedef struct weftnn_renaming {
  bool is_output;
  const char* from;
  const char* to;
} weftnn_renaming;

typedef struct weftnn_renamings {
  const weftnn_renaming* items;
  size_t count;
} weftnn_renamings;

// These two need no context, and leave the builder usable. .webnn gives every named size a bound: `max_size` is the one
// for those that have none, or 0 for WebNN's limit. What they return lasts until the same function is called again on
// the builder, or the builder is released.

/// As .onnx, .webnn or .json, by the path's extension. `renamed` may be null.
weftnn_status weftnn_builder_save(weftnn_builder* builder, const weftnn_named_operand* outputs, size_t output_count,
                                  const char* path, int64_t max_size, weftnn_renamings* renamed);
/// The graph as .webnn text that holds all of its constants. Comments at its end list what was renamed.
weftnn_status weftnn_builder_webnn_text(weftnn_builder* builder, const weftnn_named_operand* outputs,
                                        size_t output_count, int64_t max_size, const char** webnn);

/// Points into the builder. A size that isn't known yet has the value -1 and a name, such as "batch" or "2 * batch",
/// that this builder's operators take in lists of sizes.
weftnn_descriptor weftnn_operand_descriptor(const weftnn_operand* operand);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)
