// windows.h and a few helpers. Only the Windows ports include this header.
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

namespace kiln::impl::win32 {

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

// Quoted so that the child's C runtime splits it back into the same words.
std::wstring CommandLine(const std::filesystem::path& program,
                         const std::vector<std::string>& arguments);

// The child shares our standard error. Its input is closed, and so is a null `output`. Null if it
// did not start.
inline Handle StartWithOutput(const std::filesystem::path& program,
                              const std::vector<std::string>& arguments, HANDLE output) {
  std::wstring line = CommandLine(program, arguments);
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = output;
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child{};
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                     &startup, &child) == FALSE) {
    return nullptr;
  }
  CloseHandle(child.hThread);
  return Handle(child.hProcess);
}

// Waits for the process. True if it exits with 0.
inline bool Succeeds(const Handle& process) {
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 0;
  return GetExitCodeProcess(process.get(), &status) != FALSE && status == 0;
}

}  // namespace kiln::impl::win32
