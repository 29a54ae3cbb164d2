// Sizes that vary. The files spell one as {"name": "h / 2", "maxSize": 3}, whose name may be a formula.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "formats/json.h"
#include "graph/signature.h"

namespace weft::webnn {

/// The bound that stands for none: WebNN's limit on a dimension.
inline constexpr int64_t kUnbounded = std::numeric_limits<int32_t>::max();

class SizeReader {
 public:
  void define(const std::string& name, const Dim& size) { known_.emplace(name, size); }

  /// Empty if its name is neither defined nor a formula over those that are.
  [[nodiscard]] std::optional<Dim> find(const json::Value& size) const;
  [[nodiscard]] Dim read(const json::Value& size) const;

 private:
  [[nodiscard]] Dim named(const std::string& name) const;

  std::map<std::string, Dim, std::less<>> known_;
};

class SizeWriter {
 public:
  /// Named sizes that the signature doesn't bound get `max_size`.
  SizeWriter(const Signature& signature, int64_t max_size);

  [[nodiscard]] json::Value write(const Dim& size) const;
  [[nodiscard]] json::Value write(const Shape& sizes) const;

 private:
  [[nodiscard]] bool is_bound(const std::string& name) const;
  /// The least and the most that a size can be.
  [[nodiscard]] std::pair<double, double> range(const Dim& size) const;

  Bindings bounds_;
};

}  // namespace weft::webnn
