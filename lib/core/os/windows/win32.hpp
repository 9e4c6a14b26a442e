// windows.h and a few helpers. Only the Windows ports include this header.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace kiln::impl::win32 {

// No path or environment variable has more characters.
inline constexpr DWORD kLongestText = 32768;

inline std::error_code LastError() {
  return {static_cast<int>(GetLastError()), std::system_category()};
}

struct Closer {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, Closer>;

// Wide and Utf8 both turn whatever is not Unicode into U+FFFD.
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

// Security attributes that give only this user access to a new file, whatever its folder allows.
class PrivateAccess {
 public:
  PrivateAccess();
  PrivateAccess(const PrivateAccess&) = delete;
  PrivateAccess& operator=(const PrivateAccess&) = delete;
  ~PrivateAccess() { LocalFree(attributes_.lpSecurityDescriptor); }

  SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  SECURITY_ATTRIBUTES attributes_{};
};

// Returns whether the user who runs this process owns the file.
bool IsOurs(const Handle& file);

}  // namespace kiln::impl::win32
