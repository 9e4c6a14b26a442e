// Small files that people write: rules, configs and lists.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/sizes.hpp"

namespace kiln::impl {

// Returns the file as UTF-8, without a byte order mark. "-" is standard input.
std::string ReadTextFile(const std::string& path, size_t most_bytes = 32 * kMiB);

// Line 0 stands for the whole file.
std::string AtLine(const std::string& path, uint64_t line);
[[noreturn]] void Reject(const std::string& path, uint64_t line, std::string_view reason);

// Calls `visit(line, number)` until it returns true. Lines end with LF, CRLF or CR.
bool AnyLine(std::string_view text, const auto& visit) {
  for (uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (visit(line, number)) return true;
    text.remove_prefix(line.size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return false;
}

}  // namespace kiln::impl
