#include "backends/cpu/steps/element_program.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "core/arithmetic.h"
#include "primitives/build.h"

namespace weft::cpu {

using prim::Instruction;
using prim::Opcode;
using prim::working_type;

/// Kernels exist only for the working types. Narrower values are widened as they are read, and stay wide in registers.
class ElementProgram::Compiler {
 public:
  Compiler(ElementProgram& program, const Kernels& kernels, const prim::Expression& expression, const Repeats& repeats)
      : program_(program), kernels_(kernels), expression_(expression), repeats_(repeats), values_(expression.size()) {}

  void compile() {
    const Instruction& last = expression_.back();
    const Value result = converted(compute(last), last.type);
    // A result that no call made, such as an operand that needs no widening, still has to be copied.
    if (result.slot.kind != Slot::Kind::kRegister) call(kernels_.cast(result.type, last.type), {result}, last.type);
    program_.calls_.back().result.kind = Slot::Kind::kResult;
    program_.arrays_.push_back(program_.calls_.back().result);
    share_registers();
  }

 private:
  struct Value {
    Slot slot;
    DataType type;
    Number literal{};
  };

  using Arguments = SmallVector<Value, 3>;

  /// An instruction's value, in its working type but rounded to its own.
  Value value_of(int index) {
    std::optional<Value>& known = values_[index];
    if (known) return *known;
    const Instruction& instruction = expression_[index];
    Value value = compute(instruction);
    if (may_leave_range(instruction.opcode)) value = converted(value, instruction.type);
    return known.emplace(converted(value, working_type(instruction.type)));
  }

  static bool may_leave_range(Opcode opcode) {
    return arity(opcode) > 0 && !is_comparison(opcode) && opcode != Opcode::kMin && opcode != Opcode::kMax &&
           opcode != Opcode::kWhere;
  }

  Value compute(const Instruction& instruction) {
    const DataType type = working_type(instruction.type);
    if (instruction.opcode == Opcode::kLiteral) return literal(instruction.literal, type);
    if (instruction.opcode == Opcode::kOperand) return operand(instruction);
    Arguments arguments;
    for (const int argument : instruction.used_arguments()) arguments.push_back(value_of(argument));
    if (instruction.opcode == Opcode::kCast || instruction.opcode == Opcode::kNarrow)
      return cast(arguments[0], instruction.type);
    if (instruction.opcode == Opcode::kQuantize)
      return call(kernels_.quantize(instruction.type), arguments, instruction.type);
    if (instruction.opcode == Opcode::kBitCast) {
      return call(kernels_.map(Opcode::kBitOr, DataType::kUint32), {arguments[0], arguments[0]}, type);  // a copy
    }
    if (arguments.size() == 1 && arguments[0].slot.kind == Slot::Kind::kLiteral) {
      arguments[0] = call(kernels_.splat(byte_size(type)), arguments, type);
    }
    if (instruction.opcode == Opcode::kWhere) arguments[0] = converted(arguments[0], bits_like(type));
    return converted(apply(instruction.opcode, arguments), type);
  }

  static DataType bits_like(DataType type) { return byte_size(type) == 8 ? DataType::kInt64 : DataType::kInt32; }

  Value operand(const Instruction& instruction) {
    const int64_t bytes = byte_size(instruction.type);
    const bool repeats = repeats_[instruction.operand];
    const Value value = {{Slot::Kind::kOperand, instruction.operand, repeats ? 0 : bytes}, instruction.type};
    program_.arrays_.push_back(value.slot);
    return repeats ? call(kernels_.splat(bytes), {value}, value.type) : value;
  }

  Value cast(const Value& value, DataType to) {
    const Value wide = converted(value, working_type(to));
    if (!is_float(value.type) || byte_size(to) != 1) return wide;
    const auto bound = [&](double beyond) { return literal(Number(beyond).rounded_to(to), wide.type); };
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return apply(Opcode::kMin, {apply(Opcode::kMax, {wide, bound(-kInfinity)}), bound(kInfinity)});
  }

  Value literal(Number number, DataType type) {
    Literal& vector = program_.literals_.emplace_back();
    with_type(type, [&]<typename T>(T) {
      const T element = number.as<T>();
      for (size_t at = 0; at < vector.bytes.size(); at += sizeof element)
        std::memcpy(&vector.bytes[at], &element, sizeof element);
    });
    return {{Slot::Kind::kLiteral, static_cast<int>(program_.literals_.size()) - 1}, type, number};
  }

  Value apply(Opcode opcode, const Arguments& arguments) {
    constexpr int64_t kTranscendentalCost = 3;
    if (needs_float(opcode) || opcode == Opcode::kPow) program_.cost_ += kTranscendentalCost;
    return call(kernels_.map(opcode, arguments.back().type), arguments, arguments.back().type);
  }

  Value converted(const Value& value, DataType to) {
    if (value.type == to) return value;
    // Casts of constants are folded, so a literal only gets here as a condition, which any type holds exactly.
    if (value.slot.kind == Slot::Kind::kLiteral) return literal(value.literal, to);
    return call(kernels_.cast(value.type, to), {value}, to);
  }

  /// Until share_registers, each call writes a register of its own.
  Value call(MapKernel kernel, const Arguments& arguments, DataType type) {
    Call call = {kernel,
                 {},
                 static_cast<int>(arguments.size()),
                 {Slot::Kind::kRegister, static_cast<int>(program_.calls_.size()), byte_size(type)}};
    std::ranges::transform(arguments, call.arguments.begin(), &Value::slot);
    program_.calls_.push_back(call);
    ++program_.cost_;
    return {call.result, type};
  }

  /// Goes backward, so that a register is taken at its last read and is free again before it is written.
  void share_registers() {
    SmallVector<int, 16> assigned(program_.calls_.size(), -1);
    SmallVector<int, 16> free;
    const auto assign = [&](Slot& slot) {
      if (slot.kind != Slot::Kind::kRegister) return;
      if (assigned[slot.index] < 0) {
        if (free.empty()) free.push_back(program_.register_count_++);
        assigned[slot.index] = free.back();
        free.pop_back();
      }
      slot.index = assigned[slot.index];
    };
    for (auto call = program_.calls_.rbegin(); call != program_.calls_.rend(); ++call) {
      assign(call->result);
      std::ranges::for_each(call->arguments, assign);
      if (call->result.kind == Slot::Kind::kRegister) free.push_back(call->result.index);
    }
  }

  ElementProgram& program_;
  const Kernels& kernels_;
  const prim::Expression& expression_;
  const Repeats& repeats_;
  SmallVector<std::optional<Value>, 16> values_;
};

ElementProgram::ElementProgram(const Kernels& kernels, const prim::Expression& expression, const Repeats& repeats) {
  Compiler(*this, kernels, expression, repeats).compile();
}

// With a few channels last, a row fills little of a vector. An operand that is the same for each row, such as a bias,
// is all that keeps neighbouring rows from being one, and can be repeated.
int64_t ElementProgram::run_joined(std::span<const Rows> operands, const Rows& result, int64_t rows, int64_t columns,
                                   std::byte* scratch) const {
  constexpr int64_t kJoined = kMaxVectorBytes / sizeof(float);
  if (columns >= kJoined || rows < 4 * kJoined) return 0;
  std::array<std::array<std::byte, kJoined * kJoined * sizeof(int64_t)>, prim::kMaxOperands> repeated;
  std::array<Rows, prim::kMaxOperands> joined;
  for (const Slot& slot : arrays_) {
    const bool is_operand = slot.kind == Slot::Kind::kOperand;
    const Rows& array = is_operand ? operands[slot.index] : result;
    const int64_t row_bytes = columns * slot.column_bytes;
    if (array.stride != 0 && array.stride != row_bytes) return 0;
    if (!is_operand) continue;
    joined[slot.index] = {array.data, array.stride * kJoined};
    if (array.stride != 0 || row_bytes == 0) continue;
    joined[slot.index].data = repeated[slot.index].data();
    for (int64_t i = 0; i < kJoined; ++i) std::copy_n(array.data, row_bytes, &repeated[slot.index][i * row_bytes]);
  }
  run(joined, {result.data, result.stride * kJoined}, rows / kJoined, columns * kJoined, scratch);
  return rows / kJoined * kJoined;
}

void ElementProgram::run(std::span<const Rows> operands, const Rows& result, int64_t rows, int64_t columns,
                         std::byte* scratch) const {
  const auto array_of = [&](const Slot& slot) {
    return slot.kind == Slot::Kind::kOperand ? operands[slot.index] : result;
  };
  // Short rows that follow one another without gaps are one long row.
  const auto is_gapless = [&](const Slot& slot) {
    return slot.column_bytes > 0 && array_of(slot).stride == columns * slot.column_bytes;
  };
  if (std::ranges::all_of(arrays_, is_gapless)) columns *= std::exchange(rows, 1);

  const int64_t block_columns = std::min(round_up(columns, kMaxVectorBytes / sizeof(float)), kBlockSize);
  const int64_t block_rows = kBlockSize / block_columns;
  for (int64_t row = run_joined(operands, result, rows, columns, scratch); row < rows; row += block_rows) {
    for (int64_t column = 0; column < columns; column += block_columns) {
      const auto locate = [&](const Slot& slot) -> Rows {
        if (slot.kind == Slot::Kind::kRegister) {
          return {scratch + slot.index * kRegisterBytes, block_columns * slot.column_bytes};
        }
        if (slot.kind == Slot::Kind::kLiteral)
          return {const_cast<std::byte*>(literals_[slot.index].bytes.data()), 0, true};
        const Rows whole = array_of(slot);
        return {whole.data + row * whole.stride + column * slot.column_bytes, whole.stride};
      };
      for (const Call& call : calls_) {
        std::array<Rows, 3> arguments;
        for (int i = 0; i < call.argument_count; ++i) arguments[i] = locate(call.arguments[i]);
        call.kernel(arguments.data(), locate(call.result), std::min(block_rows, rows - row),
                    std::min(block_columns, columns - column));
      }
    }
  }
}

}  // namespace weft::cpu
