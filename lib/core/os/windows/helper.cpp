#include "core/os/helper.hpp"

#include <thread>

#include "core/os/windows/win32.hpp"

namespace kiln {
namespace {

std::wstring QuoteArgument(const std::wstring& word) {
  std::wstring quoted = L"\"";
  size_t backslashes = 0;
  for (const wchar_t c : word) {
    if (c == L'"') quoted.append(backslashes + 1, L'\\');
    backslashes = c == L'\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, L'\\') + L'"';
}

}  // namespace

std::wstring win32::CommandLine(const Path& program, const std::vector<std::string>& arguments) {
  std::wstring line = QuoteArgument(program.wstring());
  for (const std::string& word : arguments) line += L' ' + QuoteArgument(Wide(word));
  return line;
}

Path HelperPath(const std::string& name) {
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      reinterpret_cast<LPCWSTR>(&HelperPath), &module);
  constexpr DWORD kLongest = 32768;
  std::wstring file(kLongest, L'\0');
  file.resize(GetModuleFileNameW(module, file.data(), kLongest));
  return Path(file).parent_path() / ToPath(name + ".exe");
}

HelperExit RunHelper(const Path& program, const std::vector<std::string>& arguments,
                     unsigned seconds) {
  std::wstring line = win32::CommandLine(program, arguments);
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  PROCESS_INFORMATION child{};
  // Without a console it has no streams, and Ctrl-C does not reach it.
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS,
                     nullptr, nullptr, &startup, &child) == FALSE) {
    return {HelperExit::Kind::kUnknown};
  }
  const win32::Handle process(child.hProcess);
  const win32::Handle thread(child.hThread);
  if (WaitForSingleObject(process.get(), 1000 * seconds) != WAIT_OBJECT_0) {
    TerminateProcess(process.get(), 1);
    return {HelperExit::Kind::kTimedOut};
  }
  DWORD status = 0;
  if (GetExitCodeProcess(process.get(), &status) == FALSE) return {HelperExit::Kind::kUnknown};
  constexpr DWORD kFirstException = 0x80000000;
  if (status >= kFirstException) return {HelperExit::Kind::kCrashed};
  return {HelperExit::Kind::kExited, static_cast<int>(status)};
}

void BecomeHelper(unsigned seconds) {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  std::thread([seconds] {
    Sleep(1000 * seconds);
    TerminateProcess(GetCurrentProcess(), 1);
  }).detach();
}

}  // namespace kiln
