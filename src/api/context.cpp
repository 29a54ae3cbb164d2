#include "api/context.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "api/cache.h"
#include "api/dispatcher.h"
#include "api/log.h"
#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "core/error.h"
#include "formats/model_file.h"

namespace weft {
namespace {

/// 0 for every available processor.
int count_threads(const ContextOptions& options) {
  return options.threads == 0 && options.power_preference == PowerPreference::kLowPower ? 1 : options.threads;
}

Model compile_graph(Graph graph, const Backend& backend) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const size_t operations = graph.operations.size();
  Model model(std::move(graph), backend);
  log(LogLevel::kInfo, "compiled {} operation{} in {:.2f} ms", operations, operations == 1 ? "" : "s",
      std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  return model;
}

std::unique_ptr<Backend> make_backend(const ContextOptions& options) {
  if (options.device_index < 0) fail("the device index is {}, but must not be negative", options.device_index);
  if (options.device == DeviceType::kGpu || options.device == DeviceType::kNpu) {
    log(LogLevel::kWarning, "no back end runs on {} {}, so the context uses the CPU",
        options.device == DeviceType::kGpu ? "GPU" : "NPU", options.device_index);
  }
  if (options.backend == "reference") return reference::make_backend();
  if (!options.backend.empty() && options.backend != "cpu") {
    fail(R"(there is no back end {}; choose "cpu" or "reference")", quote(options.backend));
  }

  return cpu::make_backend(
      {.threads = count_threads(options), .reduced_precision = options.precision == Precision::kReduced});
}

}  // namespace

Context::Context(ContextOptions options)
    : backend_(make_backend(options)),
      backend_description_(backend()->description()),
      accelerated_(options.accelerated),
      allocator_(std::move(options.allocator)) {
  if (options.require_cache && options.cache_dir.empty()) fail("the cache is required, but no folder is given for it");
  if (!options.cache_dir.empty())
    cache_ = std::make_unique<Cache>(options.cache_dir, options.require_cache, count_threads(options));
  log(LogLevel::kInfo, "created a context on {}", backend_description_);
}

Context::~Context() = default;

std::shared_ptr<const Backend> Context::backend() const {
  std::shared_ptr<const Backend> backend = backend_.use();
  if (!backend) fail(ErrorCode::kInvalidState, "the context is destroyed");
  return backend;
}

template <typename T, typename... Args>
std::shared_ptr<T> Context::add_member(Args&&... args) {
  auto member = std::make_shared<T>(shared_from_this(), std::forward<Args>(args)...);
  const std::scoped_lock lock(members_mutex_);
  check_usable();  // under the lock, or a destroy() on another thread could miss the new member
  if (members_.size() == members_.capacity()) {
    std::erase_if(members_,
                  [](const Member& old) { return std::visit([](auto& weak) { return weak.expired(); }, old); });
    members_.reserve(2 * members_.size());
  }
  members_.emplace_back(std::weak_ptr(member));
  return member;
}

void Context::destroy() {
  backend_.destroy();
  const std::vector<Member> members = [&] {
    const std::scoped_lock lock(members_mutex_);
    return std::move(members_);
  }();
  const auto destroy_member = [](const auto& weak) {
    if (const auto member = weak.lock()) member->destroy();
  };
  for (const Member& member : members) std::visit(destroy_member, member);
}

std::shared_ptr<ContextTensor> Context::create_tensor(TensorDescriptor descriptor) {
  check_usable();
  check_dimensions(descriptor.type, descriptor.extents, descriptor.allow_empty);
  const AllocatorScope scope(allocator_);
  Tensor contents(descriptor.type, descriptor.extents);
  std::fill_n(contents.data(), contents.byte_size(), std::byte{});
  return add_member<ContextTensor>(std::move(descriptor), false, std::move(contents));
}

std::shared_ptr<ContextTensor> Context::import_tensor(TensorDescriptor descriptor, std::shared_ptr<std::byte> memory,
                                                      size_t bytes) {
  check_usable();
  check_dimensions(descriptor.type, descriptor.extents, descriptor.allow_empty);
  check_buffer(descriptor.type, descriptor.extents, bytes);
  if (const int64_t alignment = byte_size(descriptor.type);
      reinterpret_cast<uintptr_t>(memory.get()) % alignment != 0) {
    fail("the memory of a tensor of {} must be aligned to {} bytes", descriptor.type, alignment);
  }
  Tensor contents(descriptor.type, descriptor.extents, std::move(memory));
  return add_member<ContextTensor>(std::move(descriptor), false, std::move(contents));
}

std::shared_ptr<ContextTensor> Context::create_constant_tensor(DataType type, Extents extents,
                                                               std::span<const std::byte> data) {
  check_usable();
  const AllocatorScope scope(allocator_);
  Tensor contents = copy_tensor(type, extents, data);
  return add_member<ContextTensor>(TensorDescriptor{type, std::move(extents)}, true, std::move(contents));
}

void Context::write_tensor(const ContextTensor& tensor, std::span<const std::byte> data) const {
  const std::shared_ptr<const Tensor> contents = tensor.use(this);
  if (!tensor.descriptor().writable) fail("the tensor was not created writable");
  check_buffer(contents->type(), contents->extents(), data.size());
  std::copy_n(data.data(), data.size(), contents->data());
}

void Context::read_tensor(const ContextTensor& tensor, std::span<std::byte> data) const {
  const std::shared_ptr<const Tensor> contents = tensor.use(this);
  if (!tensor.descriptor().readable) fail("the tensor was not created readable");
  check_buffer(contents->type(), contents->extents(), data.size());
  std::copy_n(contents->data(), data.size(), data.data());
}

std::shared_ptr<ContextGraph> Context::compile(Graph graph) {
  const AllocatorScope scope(allocator_);
  return add_member<ContextGraph>(cache_ ? cache_->compile(std::move(graph), *backend())
                                         : compile_graph(std::move(graph), *backend()));
}

template <typename Source>
std::shared_ptr<ContextGraph> Context::load_from(const Source& source) {
  check_usable();
  const AllocatorScope scope(allocator_);
  return cache_ ? add_member<ContextGraph>(cache_->load(source, *backend())) : compile(load_model(source));
}

std::shared_ptr<ContextGraph> Context::load(const std::filesystem::path& path) {
  log(LogLevel::kInfo, "loading {}", quote(path.string()));
  return load_from(path);
}

std::shared_ptr<ContextGraph> Context::load(std::span<const std::byte> bytes) { return load_from(bytes); }

void Context::dispatch(const ContextGraph& graph, std::span<const TensorArgument> inputs,
                       std::span<const TensorArgument> outputs) const {
  if (&graph.context() != this) fail("the graph is from another context");
  const AllocatorScope scope(allocator_);
  graph.use()->dispatch(*this, inputs, outputs);
}

std::vector<std::shared_ptr<ContextTensor>> Context::run(const ContextGraph& graph,
                                                         std::span<const TensorArgument> inputs) {
  if (&graph.context() != this) fail("the graph is from another context");
  check_usable();
  std::vector<NamedTensor> named;
  for (const auto& [name, tensor] : inputs) {
    if (tensor == nullptr) fail("input {} is null", quote(name));
    named.push_back({std::string(name), *tensor->use(this, "input", name)});
  }
  std::vector<std::shared_ptr<ContextTensor>> outputs;
  for (Tensor& output : graph.run(named)) {
    TensorDescriptor descriptor{output.type(), output.extents(), true, true, true};
    outputs.push_back(add_member<ContextTensor>(std::move(descriptor), false, std::move(output)));
  }
  return outputs;
}

}  // namespace weft
