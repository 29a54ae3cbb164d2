// Contexts, with their tensors and graphs. Include <weftnn/weftnn.hpp>.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory_resource>

#include "types.hpp"

namespace weftnn {

enum class LogLevel : weftnn_log_level {
  Off = WEFTNN_LOG_OFF,
  Error = WEFTNN_LOG_ERROR,
  Warning = WEFTNN_LOG_WARNING,
  Info = WEFTNN_LOG_INFO,
  Debug = WEFTNN_LOG_DEBUG,
};

/// For the whole process. Messages go to stderr, or to `sink`, which may run on several threads at once.
inline void setLogging(LogLevel level, void (*sink)(LogLevel level, const char* message) = nullptr) {
  const weftnn_log_callback forward = [](void* target, weftnn_log_level at, const char* message) {
    reinterpret_cast<decltype(sink)>(target)(LogLevel{at}, message);
  };
  detail::check(weftnn_set_logging(static_cast<weftnn_log_level>(level), sink != nullptr ? forward : nullptr,
                                   reinterpret_cast<void*>(sink)));
}

struct MLTensorDescriptor {
  MLOperandDataType dataType = MLOperandDataType::Float32;
  MLSizes shape{};
  bool readable = false;
  bool writable = false;
  bool allowEmpty = false;  ///< WebNN refuses a size of 0, but an ONNX decoder's first past has one.
};

class MLTensor : public detail::Handle<weftnn_tensor, weftnn_tensor_release> {
 public:
  using Handle::Handle;

  [[nodiscard]] MLOperandDataType dataType() const {
    return MLOperandDataType{weftnn_tensor_descriptor(*this).data_type};
  }
  [[nodiscard]] MLSizes shape() const { return detail::toSizes(weftnn_tensor_descriptor(*this).shape); }
  [[nodiscard]] std::size_t byteLength() const { return weftnn_tensor_byte_length(*this); }
  [[nodiscard]] bool readable() const { return (weftnn_tensor_flags(*this) & WEFTNN_TENSOR_READABLE) != 0; }
  [[nodiscard]] bool writable() const { return (weftnn_tensor_flags(*this) & WEFTNN_TENSOR_WRITABLE) != 0; }
  [[nodiscard]] bool constant() const { return (weftnn_tensor_flags(*this) & WEFTNN_TENSOR_CONSTANT) != 0; }
  void destroy() const { weftnn_tensor_destroy(*this); }
};

/// `{"x", tensor}`. It owns neither the name nor the tensor.
using MLNamedTensor = weftnn_named_tensor;
using MLNamedShapes = std::map<std::string, MLSizes>;

struct MLPort {
  std::string name;
  MLOperandDataType dataType;
  MLSizes shape;
};

class MLGraph : public detail::Handle<weftnn_graph, weftnn_graph_release> {
 public:
  using Handle::Handle;

  [[nodiscard]] std::vector<MLPort> inputs() const { return toPorts(weftnn_graph_inputs(*this)); }
  [[nodiscard]] std::vector<MLPort> outputs() const { return toPorts(weftnn_graph_outputs(*this)); }

  /// The outputs' shapes for inputs of these shapes.
  [[nodiscard]] MLNamedShapes computeShapes(const MLNamedShapes& inputShapes) const {
    std::vector<weftnn_named_shape> given;
    for (const auto& [name, shape] : inputShapes) {
      given.push_back({name.c_str(), shape.size(), {}});
      std::ranges::transform(shape | std::views::take(+WEFTNN_MAX_RANK), given.back().sizes, &MLDimension::size);
    }
    std::vector<weftnn_named_shape> found(weftnn_graph_outputs(*this).count);
    detail::check(weftnn_graph_compute_shapes(*this, given.data(), given.size(), found.data(), found.size()));
    MLNamedShapes shapes;
    for (const weftnn_named_shape& output : found) shapes[output.name] = std::span(output.sizes, output.rank);
    return shapes;
  }

  void destroy() const { weftnn_graph_destroy(*this); }

 private:
  static std::vector<MLPort> toPorts(weftnn_ports raw) {
    std::vector<MLPort> ports;
    for (const auto& [name, descriptor] : std::span(raw.items, raw.count)) {
      ports.push_back({name, MLOperandDataType{descriptor.data_type}, detail::toSizes(descriptor.shape)});
    }
    return ports;
  }
};

struct MLRankRange {
  std::uint32_t min, max;
};

struct MLTensorLimits {
  std::vector<MLOperandDataType> dataTypes;
  MLRankRange rankRange;
};

struct MLOpSupportLimits {
  std::string preferredInputLayout;
  std::uint64_t maxTensorByteLength;
  MLTensorLimits input, constant, output;
  /// By operator and then by operand or result, as in `operators["conv2d"]["filter"]`.
  std::map<std::string, std::map<std::string, MLTensorLimits>> operators;
};

enum class MLPowerPreference : std::int32_t {
  Default = WEFTNN_POWER_DEFAULT,
  HighPerformance = WEFTNN_POWER_HIGH_PERFORMANCE,
  LowPower = WEFTNN_POWER_LOW,
};

enum class MLDeviceType : std::int32_t {
  Any = WEFTNN_DEVICE_ANY,
  Cpu = WEFTNN_DEVICE_CPU,
  Gpu = WEFTNN_DEVICE_GPU,
  Npu = WEFTNN_DEVICE_NPU,
};

/// One step of a profiled dispatch. weftnn_step describes the members.
struct MLStep {
  std::string kind;
  std::vector<std::string> sources;
  std::string result;
  std::int64_t multiplyAdds, bytes;
  double start, seconds;
};

/// Reduced precision lets large products and convolutions take 16-bit integers, where that is faster.
enum class MLPrecision : std::int32_t { Default = WEFTNN_PRECISION_DEFAULT, Reduced = WEFTNN_PRECISION_REDUCED };

struct MLContextOptions {
  MLPowerPreference powerPreference = MLPowerPreference::Default;
  bool accelerated = true;
  std::string backend{};                        ///< "cpu" or "reference". Empty for the best.
  MLDeviceType deviceType = MLDeviceType::Any;  ///< A hint: without such a device, the context uses the CPU.
  int deviceIndex = 0;
  int threads = 0;  ///< 0 for every available processor, or for one at low power.
  /// For tensors, weights and arenas. It must work on any thread, and outlive the context and all that is made with it.
  std::pmr::memory_resource* allocator = nullptr;
  MLPrecision precision = MLPrecision::Default;
  std::string cacheDir{};     ///< Where compiled graphs are saved, and later mapped from. Empty for nowhere.
  bool requireCache = false;  ///< Whether a graph that isn't there is an error.
};

class MLContext : public detail::Handle<weftnn_context, weftnn_context_release> {
 public:
  MLContext() : MLContext(MLContextOptions{}) {}
  explicit MLContext(const MLContextOptions& options) : Handle(create(options)) {}

  [[nodiscard]] bool accelerated() const { return weftnn_context_accelerated(*this); }
  /// For people, as in "cpu (avx512, 2 threads)".
  [[nodiscard]] std::string description() const { return weftnn_context_description(*this); }

  [[nodiscard]] MLOpSupportLimits opSupportLimits() const {
    const auto& raw = *detail::get<const weftnn_support_limits*>(weftnn_context_op_support_limits, *this);
    MLOpSupportLimits limits{raw.preferred_input_layout, raw.max_tensor_byte_length, toLimits(raw.input),
                             toLimits(raw.constant),     toLimits(raw.output),       {}};
    for (const weftnn_operator_limits& op : std::span(raw.operators, raw.operator_count)) {
      for (const weftnn_tensor_limits& tensor : std::span(op.tensors, op.tensor_count)) {
        limits.operators[op.name][tensor.name] = toLimits(tensor);
      }
    }
    return limits;
  }

  /// Filled with zeros.
  [[nodiscard]] MLTensor createTensor(const MLTensorDescriptor& descriptor) const {
    return MLTensor(detail::get<weftnn_tensor*>(weftnn_context_create_tensor, *this, detail::raw(descriptor.dataType),
                                                detail::RawSizes(descriptor.shape), flags(descriptor)));
  }

  /// Over the caller's memory, which dispatch reads and writes in place, and which must last as long as the tensor's
  /// use.
  template <MLBuffer Buffer>
    requires std::ranges::borrowed_range<Buffer>
  [[nodiscard]] MLTensor importTensor(const MLTensorDescriptor& descriptor, Buffer&& memory) const {
    return MLTensor(detail::get<weftnn_tensor*>(
        weftnn_context_import_tensor, *this, detail::raw(descriptor.dataType), detail::RawSizes(descriptor.shape),
        flags(descriptor), std::ranges::data(memory), detail::byteLength(memory, descriptor.dataType)));
  }

  /// Copies `data`, for MLGraphBuilder::constant.
  [[nodiscard]] MLTensor createConstantTensor(const MLOperandDescriptor& descriptor, const MLBuffer auto& data) const {
    return MLTensor(detail::get<weftnn_tensor*>(
        weftnn_context_create_constant_tensor, *this, detail::raw(descriptor.dataType),
        detail::RawSizes(descriptor.shape), std::ranges::data(data), detail::byteLength(data, descriptor.dataType)));
  }

  void writeTensor(const MLTensor& tensor, const MLBuffer auto& data) const {
    const std::size_t bytes = tensor ? detail::byteLength(data, tensor.dataType()) : 0;
    detail::check(weftnn_context_write_tensor(*this, tensor, std::ranges::data(data), bytes));
  }

  void readTensor(const MLTensor& tensor, MLBuffer auto&& data) const {
    const std::size_t bytes = tensor ? detail::byteLength(data, tensor.dataType()) : 0;
    detail::check(weftnn_context_read_tensor(*this, tensor, std::ranges::data(data), bytes));
  }

  template <typename T = std::byte>
  [[nodiscard]] std::vector<T> readTensor(const MLTensor& tensor) const {
    std::vector<T> data(tensor.byteLength() / sizeof(T));
    readTensor(tensor, data);
    return data;
  }

  /// From an ONNX, .webnn or JSON file.
  [[nodiscard]] MLGraph load(const std::filesystem::path& path) const {
    return MLGraph(detail::get<weftnn_graph*>(weftnn_context_load, *this, path.c_str()));
  }
  /// From the contents of such a file, which must hold all of its weights.
  [[nodiscard]] MLGraph loadFromMemory(const MLBuffer auto& contents) const {
    const auto bytes = std::as_bytes(std::span(std::ranges::data(contents), std::ranges::size(contents)));
    return MLGraph(detail::get<weftnn_graph*>(weftnn_context_load_from_memory, *this, bytes.data(), bytes.size()));
  }

  /// Returns when the outputs are written. With up to 512 tensors, at sizes met lately, it allocates nothing.
  void dispatch(const MLGraph& graph, MLSpan<MLNamedTensor> inputs, MLSpan<MLNamedTensor> outputs) const {
    detail::check(weftnn_context_dispatch(*this, graph, inputs.data(), inputs.size(), outputs.data(), outputs.size()));
  }

  /// Dispatches, and gives the time of each step.
  [[nodiscard]] std::vector<MLStep> profile(const MLGraph& graph, MLSpan<MLNamedTensor> inputs,
                                            MLSpan<MLNamedTensor> outputs) const {
    std::vector<MLStep> steps;
    const auto keep = [](void* list, const weftnn_step* step) {
      static_cast<std::vector<MLStep>*>(list)->push_back({step->kind,
                                                          {step->sources, step->sources + step->source_count},
                                                          step->result,
                                                          step->multiply_adds,
                                                          step->bytes,
                                                          step->start,
                                                          step->seconds});
    };
    detail::check(weftnn_context_profile(*this, graph, inputs.data(), inputs.size(), outputs.data(), outputs.size(),
                                         keep, &steps));
    return steps;
  }

  /// Returns the outputs as new readable and writable tensors. It suits outputs whose sizes depend on values.
  [[nodiscard]] std::map<std::string, MLTensor> run(const MLGraph& graph, MLSpan<MLNamedTensor> inputs) const {
    std::vector<MLNamedTensor> made(weftnn_graph_outputs(graph).count);
    detail::check(weftnn_context_run(*this, graph, inputs.data(), inputs.size(), made.data(), made.size()));
    std::map<std::string, MLTensor> outputs;
    for (const auto& [name, tensor] : made) outputs.emplace(name, MLTensor(tensor));
    return outputs;
  }

  /// Destroys its graphs and tensors too.
  void destroy() const { weftnn_context_destroy(*this); }

 private:
  static weftnn_context* create(const MLContextOptions& options) {
    weftnn_context_options raw{};
    raw.power_preference = static_cast<std::int32_t>(options.powerPreference);
    raw.device_type = static_cast<std::int32_t>(options.deviceType);
    raw.device_index = options.deviceIndex;
    raw.threads = options.threads;
    raw.precision = static_cast<std::int32_t>(options.precision);
    raw.backend = options.backend.c_str();
    raw.cache_dir = options.cacheDir.c_str();
    raw.require_cache = options.requireCache;
    raw.unaccelerated = !options.accelerated;
    if (options.allocator != nullptr) raw.allocator = {allocate, deallocate, options.allocator};
    return detail::get<weftnn_context*>(weftnn_context_create, &raw);
  }

  static void* allocate(void* resource, std::size_t bytes, std::size_t alignment) try {
    return static_cast<std::pmr::memory_resource*>(resource)->allocate(bytes, alignment);
  } catch (...) {
    return nullptr;
  }

  static void deallocate(void* resource, void* memory, std::size_t bytes, std::size_t alignment) {
    static_cast<std::pmr::memory_resource*>(resource)->deallocate(memory, bytes, alignment);
  }

  static std::uint32_t flags(const MLTensorDescriptor& descriptor) {
    return static_cast<std::uint32_t>((descriptor.readable ? WEFTNN_TENSOR_READABLE : 0) |
                                      (descriptor.writable ? WEFTNN_TENSOR_WRITABLE : 0) |
                                      (descriptor.allowEmpty ? WEFTNN_TENSOR_ALLOW_EMPTY : 0));
  }

  static MLTensorLimits toLimits(const weftnn_tensor_limits& raw) {
    MLTensorLimits limits{{}, {raw.min_rank, raw.max_rank}};
    for (weftnn_data_type type = 0; type < 32; ++type) {
      if ((raw.data_types >> type & 1U) != 0) limits.dataTypes.push_back(MLOperandDataType{type});
    }
    return limits;
  }
};

}  // namespace weftnn
