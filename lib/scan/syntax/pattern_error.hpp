#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kiln::impl::scan {

// Why a pattern is not compiled.
class PatternError : public std::runtime_error {
 public:
  PatternError(uint64_t offset, const std::string& reason)
      : std::runtime_error(reason), column_(offset + 1) {}
  [[nodiscard]] uint64_t column() const { return column_; }

 private:
  uint64_t column_;
};

}  // namespace kiln::impl::scan
