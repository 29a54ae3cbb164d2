#include "backends/cpu/archive.h"

#include "backends/cpu/operation.h"

namespace weft {

WEFTNN_DECLARE_CODEC(prim::Value);

/// A restored graph starts its random numbers anew, like one that was just compiled.
template <>
struct Codec<prim::Random> {
  static void write(ArchiveWriter& to, const prim::Random& random) { to.write(random.seed); }
  static prim::Random read(ArchiveReader& from) {
    return {from.read<std::optional<double>>(), std::make_shared<std::atomic<uint64_t>>()};
  }
};

template <>
struct Codec<prim::Native> {
  static void write(ArchiveWriter& to, const prim::Native& native) {
    to.write(static_cast<const cpu::Operation&>(*native).method, native->multiply_adds);
  }
  static prim::Native read(ArchiveReader& from) {
    auto method = from.read<cpu::Method>();
    return std::make_shared<cpu::Operation>(std::move(method), from.read<Dim>());
  }
};

void Codec<prim::Value>::write(ArchiveWriter& to, const prim::Value& from) {
  if (!to.write_pointer(from.get())) return;
  to.write(from->primitive(), from->inputs(), from->descriptor(), from->epilogue(), from->origin);
}

prim::Value Codec<prim::Value>::read(ArchiveReader& from) {
  return from.read_pointer<const prim::Node>([&] {
    auto primitive = from.read<prim::Primitive>();
    auto inputs = from.read<prim::Values>();
    auto result = from.read<Descriptor>();
    prim::Value node =
        prim::make(std::move(primitive), std::move(inputs), std::move(result), from.read<prim::Epilogue>());
    node->origin = from.read<prim::Origin>();
    return node;
  });
}

namespace cpu {

// Every node comes first, in order, so that none leads down a long chain of new ones.
void write_graph(ArchiveWriter& to, const Schedule& schedule) {
  prim::Values nodes;
  for (const Schedule::Entry& entry : schedule.entries) nodes.push_back(entry.node);
  to.write(nodes, pick(nodes, schedule.outputs));
}

prim::Values read_graph(ArchiveReader& from) { return from.read<std::pair<prim::Values, prim::Values>>().second; }

}  // namespace cpu
}  // namespace weft
