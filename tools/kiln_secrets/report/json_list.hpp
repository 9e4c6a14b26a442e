#pragma once

#include "common/json.hpp"
#include "kiln_secrets/locate/repaired.hpp"

namespace kiln::impl::tools::secrets {

// Each byte that is not UTF-8 becomes one U+FFFD, as in gitleaks' reports.
inline Json JsonText(std::string_view bytes) { return std::string(Repaired(bytes).text()); }

// Prints a list's items as they come, one to a line.
class JsonList {
 public:
  void Add(const Json& item) {
    fmt::print("{}\n {}", is_empty_ ? "[" : ",", Dump(item, -1));
    is_empty_ = false;
  }

  void Close() const { fmt::print("{}", is_empty_ ? "[]" : "\n]"); }

 private:
  bool is_empty_ = true;
};

}  // namespace kiln::impl::tools::secrets
