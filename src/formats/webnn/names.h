#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/model_file.h"
#include "formats/webnn/document.h"

namespace weft::webnn {

/// Gives out the names of a file's values, all different even to rustnn, which takes "a.b" for "a_b".
class Names {
 public:
  explicit Names(Form form) : form_(form) {}

  /// The graph's signature, with names that the form can hold. Those that changed are added to `renamed`.
  Signature name_ports(const Graph& graph, std::vector<Renaming>& renamed);

  /// Whether rustnn reads the name right wherever it stands. It rewrites dots in only some places of a text.
  [[nodiscard]] bool is_safe(const std::string& name) const;
  /// Takes the name, if it is free.
  bool take(const std::string& name) { return taken_.insert(sanitized(name)).second; }
  /// `stem` with a number.
  std::string fresh(std::string_view stem);

 private:
  [[nodiscard]] std::string legal(const std::string& name) const;

  Form form_;
  std::set<std::string> taken_;
  int64_t count_ = 0;
};

}  // namespace weft::webnn
