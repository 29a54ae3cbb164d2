#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "api/context_graph.h"
#include "api/context_tensor.h"
#include "api/resource.h"
#include "backends/backend.h"
#include "core/allocator.h"

namespace weft {

class Cache;

enum class PowerPreference : uint8_t { kDefault, kHighPerformance, kLowPower };
enum class DeviceType : uint8_t { kAny, kCpu, kGpu, kNpu };

enum class Precision : uint8_t { kDefault, kReduced };

struct ContextOptions {
  PowerPreference power_preference = PowerPreference::kDefault;
  bool accelerated = true;               ///< Whether a GPU or an NPU may be used.
  std::string backend{};                 ///< "cpu" or "reference". Empty for the best.
  DeviceType device = DeviceType::kAny;  ///< A hint: without such a device, the context uses the CPU.
  int device_index = 0;
  int threads = 0;        ///< 0 for every available processor, or for one at low power.
  Allocator allocator{};  ///< For tensors, weights and arenas.
  Precision precision = Precision::kDefault;
  std::filesystem::path cache_dir{};  ///< Where compiled graphs are saved, and later mapped from. Empty for nowhere.
  bool require_cache = false;         ///< Whether a graph that isn't there is an error.
};

/// WebNN's MLContext. Its graphs and tensors keep it alive, and any number of threads may use it at once.
class Context : public std::enable_shared_from_this<Context> {
 public:
  static std::shared_ptr<Context> create(ContextOptions options = {}) {
    return std::shared_ptr<Context>(new Context(std::move(options)));
  }

  ~Context();

  /// As in the options. `backend_description` says what was chosen.
  [[nodiscard]] bool accelerated() const { return accelerated_; }
  [[nodiscard]] const std::string& backend_description() const { return backend_description_; }
  [[nodiscard]] const Allocator& allocator() const { return allocator_; }

  /// Filled with zeros.
  std::shared_ptr<ContextTensor> create_tensor(TensorDescriptor descriptor);
  /// Over the caller's `bytes` of memory, which it leaves as they are.
  std::shared_ptr<ContextTensor> import_tensor(TensorDescriptor descriptor, std::shared_ptr<std::byte> memory,
                                               size_t bytes);
  /// With a copy of `data`, for GraphBuilder::constant.
  std::shared_ptr<ContextTensor> create_constant_tensor(DataType type, Extents extents,
                                                        std::span<const std::byte> data);
  void write_tensor(const ContextTensor& tensor, std::span<const std::byte> data) const;
  void read_tensor(const ContextTensor& tensor, std::span<std::byte> data) const;

  std::shared_ptr<ContextGraph> compile(Graph graph);
  /// As formats/model_file.h loads it.
  std::shared_ptr<ContextGraph> load(const std::filesystem::path& path);
  std::shared_ptr<ContextGraph> load(std::span<const std::byte> bytes);

  /// Returns when the outputs are written. At sizes that the graph has met lately, it allocates nothing.
  void dispatch(const ContextGraph& graph, std::span<const TensorArgument> inputs,
                std::span<const TensorArgument> outputs) const;
  /// Returns the outputs as new readable and writable tensors, in the signature's order, so it needs no shapes.
  std::vector<std::shared_ptr<ContextTensor>> run(const ContextGraph& graph, std::span<const TensorArgument> inputs);

  /// Destroys the graphs and tensors too.
  void destroy();
  [[nodiscard]] bool destroyed() const { return backend_.destroyed(); }
  /// Throws if the context is destroyed.
  void check_usable() const { static_cast<void>(backend()); }

 private:
  using Member = std::variant<std::weak_ptr<ContextTensor>, std::weak_ptr<ContextGraph>>;

  explicit Context(ContextOptions options);

  [[nodiscard]] std::shared_ptr<const Backend> backend() const;
  template <typename T, typename... Args>
  std::shared_ptr<T> add_member(Args&&... args);
  template <typename Source>
  std::shared_ptr<ContextGraph> load_from(const Source& source);

  Resource<Backend> backend_;
  std::string backend_description_;
  bool accelerated_;
  Allocator allocator_;
  std::unique_ptr<const Cache> cache_;
  std::mutex members_mutex_;
  std::vector<Member> members_;
};

}  // namespace weft
