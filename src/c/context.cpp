// The C functions of contexts and tensors.

#include <algorithm>
#include <list>

#include "api/limits.h"
#include "c/boundary.h"
#include "core/system.h"

using namespace weft;
using namespace weft::c;

namespace {

Allocator to_allocator(const weftnn_allocator& given) {
  if ((given.allocate == nullptr) != (given.deallocate == nullptr)) fail("an allocator needs both of its functions");
  if (given.allocate == nullptr) return {};
  return [given](int64_t bytes) -> std::shared_ptr<std::byte> {
    auto* memory = static_cast<std::byte*>(given.allocate(given.user_data, bytes, kAlignment));
    if (memory == nullptr) return nullptr;
    return {memory, [given, bytes](std::byte* block) { given.deallocate(given.user_data, block, bytes, kAlignment); }};
  };
}

ContextOptions to_options(const weftnn_context_options& given) {
  if (std::ranges::any_of(given.reserved, std::identity())) {
    fail(ErrorCode::kNotSupported, "a reserved option is not zero: the options are uncleared, or from a later version");
  }
  return {.power_preference = to_enum(given.power_preference, PowerPreference::kLowPower, "the power preference"),
          .accelerated = !given.unaccelerated,
          .backend = given.backend != nullptr ? given.backend : "",
          .device = to_enum(given.device_type, DeviceType::kNpu, "the device type"),
          .device_index = given.device_index,
          .threads = given.threads,
          .allocator = to_allocator(given.allocator),
          .precision = to_enum(given.precision, Precision::kReduced, "the precision"),
          .cache_dir = given.cache_dir != nullptr ? given.cache_dir : "",
          .require_cache = given.require_cache};
}

TensorDescriptor to_descriptor(weftnn_data_type type, const weftnn_sizes& shape, uint32_t flags) {
  if (flags >= WEFTNN_TENSOR_CONSTANT) fail("the flags are {}, but may only say readable, writable and empty", flags);
  return {to_type(type), to_extents(shape), (flags & WEFTNN_TENSOR_READABLE) != 0,
          (flags & WEFTNN_TENSOR_WRITABLE) != 0, (flags & WEFTNN_TENSOR_ALLOW_EMPTY) != 0};
}

class ExportedLimits {
 public:
  explicit ExportedLimits(const SupportLimits& limits) {
    for (const OperatorLimits& op : limits.operators) {
      std::vector<weftnn_tensor_limits>& tensors = tensors_.emplace_back();
      for (const TensorLimits& tensor : op.tensors) tensors.push_back(convert(tensor));
      operators_.push_back({keep(op.name), tensors.data(), tensors.size()});
    }
    view = {keep(limits.preferred_input_layout),
            static_cast<uint64_t>(limits.max_tensor_byte_length),
            convert(limits.input),
            convert(limits.constant),
            convert(limits.output),
            operators_.data(),
            operators_.size()};
  }

  weftnn_support_limits view{};

 private:
  const char* keep(std::string_view name) { return names_.emplace_back(name).c_str(); }

  weftnn_tensor_limits convert(const TensorLimits& limits) {
    uint32_t types = 0;
    for (const DataType type : limits.types) types |= 1U << from_type(type);
    return {keep(limits.name), types, static_cast<uint32_t>(limits.ranks.min), static_cast<uint32_t>(limits.ranks.max)};
  }

  std::list<std::string> names_;
  std::list<std::vector<weftnn_tensor_limits>> tensors_;
  std::vector<weftnn_operator_limits> operators_;
};

Context& unwrap(const weftnn_context* context) { return *required(context, "the context").context; }

template <typename Make>
weftnn_status make_tensor(weftnn_tensor** tensor, Make make) {
  return guarded([&] {
    weftnn_tensor*& result = required(tensor, "the place for the tensor");
    result = new weftnn_tensor{make()};
  });
}

}  // namespace

weftnn_status weftnn_context_create(const weftnn_context_options* options, weftnn_context** context) {
  return guarded([&] {
    weftnn_context*& result = required(context, "the place for the context");
    result = new weftnn_context{Context::create(options != nullptr ? to_options(*options) : ContextOptions{})};
  });
}

void weftnn_context_destroy(weftnn_context* context) {
  if (context != nullptr) context->context->destroy();
}

void weftnn_context_release(weftnn_context* context) { delete context; }

bool weftnn_context_accelerated(const weftnn_context* context) {
  return context != nullptr && context->context->accelerated();
}

const char* weftnn_context_description(const weftnn_context* context) {
  return context != nullptr ? context->context->backend_description().c_str() : "";
}

weftnn_status weftnn_context_op_support_limits(const weftnn_context* context, const weftnn_support_limits** limits) {
  return guarded([&] {
    unwrap(context);
    static const ExportedLimits exported(support_limits());
    required(limits, "the place for the limits") = &exported.view;
  });
}

weftnn_status weftnn_context_create_tensor(weftnn_context* context, weftnn_data_type data_type, weftnn_sizes shape,
                                           uint32_t flags, weftnn_tensor** tensor) {
  return make_tensor(tensor, [&] { return unwrap(context).create_tensor(to_descriptor(data_type, shape, flags)); });
}

weftnn_status weftnn_context_import_tensor(weftnn_context* context, weftnn_data_type data_type, weftnn_sizes shape,
                                           uint32_t flags, void* memory, size_t bytes, weftnn_tensor** tensor) {
  return make_tensor(tensor, [&] {
    std::byte* first = items(static_cast<std::byte*>(memory), bytes, "the buffer").data();
    return unwrap(context).import_tensor(to_descriptor(data_type, shape, flags), {std::shared_ptr<void>(), first},
                                         bytes);
  });
}

weftnn_status weftnn_context_create_constant_tensor(weftnn_context* context, weftnn_data_type data_type,
                                                    weftnn_sizes shape, const void* data, size_t bytes,
                                                    weftnn_tensor** tensor) {
  return make_tensor(tensor, [&] {
    return unwrap(context).create_constant_tensor(to_type(data_type), to_extents(shape), bytes_of(data, bytes));
  });
}

weftnn_status weftnn_context_write_tensor(weftnn_context* context, weftnn_tensor* tensor, const void* data,
                                          size_t bytes) {
  return guarded([&] { unwrap(context).write_tensor(*required(tensor, "the tensor").tensor, bytes_of(data, bytes)); });
}

weftnn_status weftnn_context_read_tensor(weftnn_context* context, const weftnn_tensor* tensor, void* data,
                                         size_t bytes) {
  return guarded([&] {
    unwrap(context).read_tensor(*required(tensor, "the tensor").tensor,
                                items(static_cast<std::byte*>(data), bytes, "the buffer"));
  });
}

weftnn_descriptor weftnn_tensor_descriptor(const weftnn_tensor* tensor) {
  if (tensor == nullptr) return {};
  const TensorDescriptor& descriptor = tensor->tensor->descriptor();
  return {from_type(descriptor.type), {descriptor.extents.data(), descriptor.extents.size(), nullptr, nullptr}};
}

size_t weftnn_tensor_byte_length(const weftnn_tensor* tensor) {
  return tensor != nullptr ? tensor->tensor->byte_size() : 0;
}

uint32_t weftnn_tensor_flags(const weftnn_tensor* tensor) {
  if (tensor == nullptr) return 0;
  const TensorDescriptor& descriptor = tensor->tensor->descriptor();
  return (descriptor.readable ? WEFTNN_TENSOR_READABLE : 0) | (descriptor.writable ? WEFTNN_TENSOR_WRITABLE : 0) |
         (descriptor.allow_empty ? WEFTNN_TENSOR_ALLOW_EMPTY : 0) |
         (tensor->tensor->constant() ? WEFTNN_TENSOR_CONSTANT : 0);
}

void weftnn_tensor_destroy(weftnn_tensor* tensor) {
  if (tensor != nullptr) tensor->tensor->destroy();
}

void weftnn_tensor_release(weftnn_tensor* tensor) { delete tensor; }
