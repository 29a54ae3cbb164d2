#include "core/archive.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/system.h"

namespace weft {
namespace {

struct Record {
  std::string name;
  Shape shape;
  std::optional<int> absent;
  std::vector<std::variant<std::monostate, double, Extents>> choices;
  std::array<bool, 2> flags;

  bool operator==(const Record&) const = default;
};

Record sample_record() {
  return {std::string("a\0b", 3),
          {3, floor_div(Dim::named("n") + 1, 2)},
          std::nullopt,
          {std::monostate(), 0.1, Extents(20, -1)},
          {false, true}};
}

TEST(Archive, RestoresAPlainStruct) {
  ArchiveWriter writer;
  writer.write(sample_record());
  EXPECT_TRUE(ArchiveReader(writer.description(), {}, nullptr).read<Record>() == sample_record());
}

TEST(Archive, RefusesADescriptionThatIsCutShort) {
  ArchiveWriter writer;
  writer.write(sample_record());
  for (size_t size = 0; size < writer.description().size(); ++size) {
    EXPECT_THROW(ArchiveReader(writer.description().first(size), {}, nullptr).read<Record>(), Error) << size;
  }
}

TEST(Archive, KeepsWhatPointersShare) {
  using Pointers = std::vector<std::shared_ptr<const int>>;
  const auto shared = std::make_shared<const int>(7);
  ArchiveWriter writer;
  writer.write(Pointers{shared, nullptr, std::make_shared<const int>(7), shared});
  const auto pointers = ArchiveReader(writer.description(), {}, nullptr).read<Pointers>();
  EXPECT_EQ(pointers, (Pointers{pointers[0], nullptr, pointers[2], pointers[0]}));
  EXPECT_NE(pointers[0], pointers[2]);
  EXPECT_EQ(std::pair(*pointers[0], *pointers[2]), std::pair(7, 7));
}

TEST(Archive, ListsEachTensorsContentsOnceAndReadsThemInPlace) {
  const Tensor first(DataType::kUint8, {6});
  const Tensor second(DataType::kFloat32, {2});
  ArchiveWriter writer;
  writer.write(std::vector{first, Tensor(DataType::kUint8, {0}), second, Tensor(first.type(), {2, 3}, first.memory())});
  ASSERT_EQ(writer.contents().size(), 2U);
  EXPECT_EQ(writer.contents()[1].data(), second.data());

  const Tensor file(DataType::kUint8, {kAlignment + second.byte_size()});
  const std::span<const std::byte> contents(file.data(), file.byte_size());
  const auto tensors = ArchiveReader(writer.description(), contents, file.memory()).read<std::vector<Tensor>>();
  EXPECT_EQ(tensors[0].data(), file.data());
  EXPECT_EQ(tensors[2].data(), file.data() + kAlignment);
  EXPECT_EQ(tensors[3].data(), file.data());
  EXPECT_TRUE(tensors[3].extents() == (Extents{2, 3}));

  ArchiveReader cut_short(writer.description(), contents.first(contents.size() - 1), nullptr);
  EXPECT_THROW(cut_short.read<std::vector<Tensor>>(), Error);
}

}  // namespace
}  // namespace weft
