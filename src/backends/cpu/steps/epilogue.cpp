#include "backends/cpu/steps/epilogue.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::cpu {
namespace {

using prim::Instruction;
using prim::Opcode;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// The instruction that reads `index`, if there is exactly one such read.
std::optional<int> sole_reader(const prim::Expression& expression, int index) {
  std::optional<int> reader;
  for (int i = index + 1; i < std::ssize(expression); ++i) {
    for (const int argument : expression[i].used_arguments()) {
      if (argument != index) continue;
      if (reader) return std::nullopt;
      reader = i;
    }
  }
  return reader;
}

}  // namespace

Epilogue::Epilogue(Planner& planner, Host host)
    : columns_(planner.extents().back()), stride_(columns_), clamp_{.low = -kInfinity, .high = kInfinity} {
  const auto& [expression, input_count] = planner.node().epilogue();
  const size_t first_input = planner.node().inputs().size() - input_count;
  operands_.push_back({{}, columns_ * byte_size(DataType::kFloat32), byte_size(DataType::kFloat32)});
  Repeats repeats = {false};
  for (int i = 0; i < input_count; ++i) {
    const View& view = planner.dense_input(first_input + i);
    const int64_t columns = view.extents.back();
    const int64_t bytes = byte_size(view.type);
    repeats.push_back(columns != columns_);
    operands_.push_back({view.address, view.size() == columns ? 0 : columns * bytes, repeats.back() ? 0 : bytes});
  }

  const int64_t rows = element_count(planner.extents()) / columns_;
  const int finished = !host.finishes || expression.empty() ? 0 : take_finish(expression, rows, host.scales);
  if (finished + 1 < std::ssize(expression)) {
    prim::Expression rest = expression;
    rest[finished] = expression[0];
    rest_.emplace(planner.kernels(), rest, repeats);
  }
  if (const auto part = host.has_stride && !addend_ ? planner.result_in_concat() : std::nullopt) {
    if (part->rank() > 1) stride_ = part->strides.end()[-2];
    operands_[0].address = part->address;
    operands_[0].row_bytes = stride_ * byte_size(DataType::kFloat32);
    return;
  }
  const bool in_place = host.writes_once && addend_;
  operands_[0].address = planner.result(in_place ? std::optional(first_input + *addend_ - 1) : std::nullopt).address;
}

int Epilogue::take_finish(const prim::Expression& expression, int64_t rows, bool scales) {
  int current = 0;
  // Takes the next instruction if it is `opcode` and `accepts` its other argument, which nothing else reads.
  const auto take = [&](Opcode opcode, auto accepts) {
    const std::optional<int> next = sole_reader(expression, current);
    if (!next || expression[*next].opcode != opcode) return;
    const auto& arguments = expression[*next].arguments;
    const int other = arguments[arguments[0] == current ? 1 : 0];
    if (sole_reader(expression, other) && accepts(expression[other])) current = *next;
  };
  const auto take_operand = [&](Opcode opcode, std::optional<int>& role, bool has_rows) {
    take(opcode, [&](const Instruction& other) {
      const Operand& operand = operands_[other.operand];
      if (other.opcode != Opcode::kOperand || operand.column_bytes == 0) return false;
      if ((operand.row_bytes != 0) == has_rows || rows == 1) role = other.operand;
      return role.has_value();
    });
  };
  const auto take_bound = [&](Opcode opcode, float& bound) {
    take(opcode, [&](const Instruction& other) {
      if (other.opcode != Opcode::kLiteral || std::isnan(other.literal.as<float>())) return false;
      bound = other.literal.as<float>();
      return clamp_.clamps = true;
    });
  };
  if (scales) take_operand(Opcode::kMul, scales_, false);
  take_operand(Opcode::kAdd, bias_, false);
  take_operand(Opcode::kAdd, addend_, true);
  take_bound(Opcode::kMax, clamp_.low);
  take_bound(Opcode::kMin, clamp_.high);
  return current;
}

Finish Epilogue::finish(const Frame& frame, int64_t row, int64_t column) const {
  Finish finish = clamp_;
  if (bias_) finish.bias = frame.at<float>(operands_[*bias_].at(row, column));
  if (addend_) finish.addend = frame.at<float>(operands_[*addend_].at(row, column));
  return finish;
}

void Epilogue::complete(const Frame& frame, int64_t row, int64_t rows, int64_t column, int64_t columns,
                        std::byte* scratch) const {
  if (!rest_) return;
  std::array<Rows, prim::kMaxOperands> blocks;
  std::ranges::transform(operands_, blocks.begin(), [&](const Operand& operand) {
    return Rows{frame.at(operand.at(row, column)), operand.row_bytes};
  });
  rest_->run(blocks, blocks[0], rows, columns, scratch);
}

}  // namespace weft::cpu
