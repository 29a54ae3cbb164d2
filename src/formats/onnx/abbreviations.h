// Keeps the formulas of sizes short, in a model such as Swin whose every layer pads, shifts and crops by named sizes.
#pragma once

#include <map>
#include <string>

#include "core/error.h"
#include "formats/onnx/emitter.h"

namespace weft::onnx {

/// Gives each long formula a late name. That cuts the run in two, so it is for models that can't be imported otherwise.
class Abbreviations {
 public:
  /// The same value, with no long formula in its shape or its elements.
  Value apply(Emitter& n, const Value& value);

 private:
  Dim shortened(Emitter& n, const Dim& size, bool may_be_negative);

  std::map<std::string, Dim> names_;
};

/// Fails on a shape that the compiler might not be able to compute with, while there is still time to abbreviate it.
void refuse_long_formulas(const Shape& shape);

/// Whether Abbreviations might have avoided the error.
bool is_about_long_formula(const Error& error);

}  // namespace weft::onnx
