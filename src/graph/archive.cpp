#include "graph/archive.h"

#include "ops/table.h"

namespace weft {

void Codec<const Operator*>::write(ArchiveWriter& to, const Subject& from) { to.write(std::string(from->name)); }

const Operator* Codec<const Operator*>::read(ArchiveReader& from) {
  const auto name = from.read<std::string>();
  for (const Control::Kind kind : {Control::Kind::kReadSizes, Control::Kind::kBranch, Control::Kind::kLoop}) {
    if (stand_in(kind).name == name) return &stand_in(kind);
  }
  const Operator* op = find_operator(name);
  ArchiveReader::expect(op != nullptr);
  return op;
}

}  // namespace weft
