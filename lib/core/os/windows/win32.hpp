// windows.h, for this folder alone.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

namespace kiln::win32 {

inline std::error_code LastError() {
  return {static_cast<int>(GetLastError()), std::system_category()};
}

struct Closer {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, Closer>;

// In both, whatever is not Unicode becomes U+FFFD.
inline std::wstring Wide(std::string_view utf8) {
  const auto size = static_cast<int>(utf8.size());
  std::wstring wide(utf8.size(), L'\0');
  wide.resize(
      MultiByteToWideChar(CP_UTF8, 0, std::to_address(utf8.begin()), size, wide.data(), size));
  return wide;
}

inline std::string Utf8(const std::wstring& wide) {
  const auto size = static_cast<int>(wide.size());
  std::string utf8(3 * wide.size(), '\0');
  utf8.resize(
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, utf8.data(), 3 * size, nullptr, nullptr));
  return utf8;
}

// Quoted so that the child's C runtime splits it back into the same words.
std::wstring CommandLine(const std::filesystem::path& program,
                         const std::vector<std::string>& arguments);

}  // namespace kiln::win32
