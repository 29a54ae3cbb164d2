// The operator table. One entry says all that there is to say about an operator's interface.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/data_type.h"
#include "core/number.h"
#include "core/shape.h"
#include "primitives/node.h"

namespace weft {

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<DataType> types) {
    for (const DataType type : types) bits_ |= bit(type);
  }
  [[nodiscard]] constexpr bool contains(DataType type) const { return (bits_ & bit(type)) != 0; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  static constexpr uint32_t bit(DataType type) { return 1U << static_cast<unsigned>(type); }
  uint32_t bits_ = 0;
};

inline constexpr TypeSet kFloatTypes = {DataType::kFloat32, DataType::kFloat16};
inline constexpr TypeSet kSignedTypes = kFloatTypes | TypeSet{DataType::kInt8, DataType::kInt32, DataType::kInt64};
inline constexpr TypeSet kIntegerTypes = {DataType::kInt8,   DataType::kUint8, DataType::kInt32,
                                          DataType::kUint32, DataType::kInt64, DataType::kUint64};
/// Any in the specification, which leaves out the packed ones.
inline constexpr TypeSet kAnyType = kFloatTypes | kIntegerTypes;

struct RankRange {
  int min = 0;
  int max = kMaxRank;
};

/// Where an argument stands in the WebNN method's signature.
enum class Passing : uint8_t {
  kPositional,  ///< Required.
  kOptional,    ///< A member of the options dictionary.
  kSequence,    ///< For an operator's only operand: a list of one or more.
};

struct OperandSpec {
  std::string_view name;
  TypeSet types = kAnyType;
  RankRange ranks{};
  std::string_view same_type_as{};  ///< An earlier operand.
  Passing passing = Passing::kPositional;
};

/// What an option holds, and as which alternative of OptionValue.
enum class OptionKind : uint8_t {
  kBool,      ///< bool
  kUnsigned,  ///< Number, whole and within uint32
  kSigned,    ///< Number, whole and within int32
  kDouble,    ///< Number, finite
  kNumber,    ///< Number, any: MLNumber
  kChoice,    ///< std::string, one of the spec's choices
  kDataType,  ///< DataType
  kIntegers,  ///< Shape, of constants within uint32
  kSizes,     ///< Shape, which may be symbolic
  kFloats,    ///< std::vector<double>, finite
  kSplits,    ///< As kUnsigned, for a count of equal parts, or as kSizes
  kSize,      ///< As kUnsigned, or a Shape of one size, which may be symbolic
  kChoices,   ///< std::vector<std::string>, each one of the spec's choices
};

/// std::monostate stands for an option that was left out and has no default.
using OptionValue = std::variant<std::monostate, bool, Number, std::string, DataType, Shape, std::vector<double>,
                                 std::vector<std::string>>;

/// Any argument that is not an operand.
struct OptionSpec {
  std::string_view name;
  OptionKind kind;
  OptionValue fallback{};
  std::vector<std::string_view> choices{};
  Passing passing = Passing::kOptional;
  bool extension = false;  ///< Not in the WebNN specification.
};

class Check;
class Lowering;

/// The method takes the positional operands, then the positional options, each in the order given here.
struct Operator {
  std::string_view name;
  std::vector<OperandSpec> operands;
  std::vector<OptionSpec> options{};
  /// Checks what the specs above can't express, and describes the results.
  std::vector<Descriptor> (*infer)(Check&);
  prim::Values (*lower)(const Lowering&);
  bool extension = false;        ///< Not in the WebNN specification.
  bool sequence_result = false;  ///< The method returns a list, even of one result.
  bool random = false;           ///< Each run gives another result, so a call is never folded, merged or repeated.
};

/// Sorted by name.
std::span<const Operator> all_operators();
/// Null if there is none.
const Operator* find_operator(std::string_view name);

}  // namespace weft
