#include "common/os/pipe.hpp"

#include <algorithm>
#include <thread>

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/os/windows/win32.hpp"

namespace kiln::impl::tools {
namespace {

[[noreturn]] void FailToRun(const std::string& name) {
  Fail(KILN_ERROR_IO, "cannot run {}: {}", name, win32::LastError().message());
}

// CreateProcess would look in the working directory first, which may be someone else's repository.
std::wstring FindOnPath(const std::string& name) {
  std::wstring path(win32::kLongestText, L'\0');
  const std::wstring folders = win32::Wide(Environment("PATH"));
  const std::wstring wide_name = win32::Wide(name);
  const DWORD size = SearchPathW(folders.c_str(), wide_name.c_str(), L".exe", win32::kLongestText,
                                 path.data(), nullptr);
  if (size == 0) FailToRun(name);
  path.resize(size);
  return path;
}

// Quotes a word so that the child's C runtime reads it back unchanged.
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

struct ProgramOutput::Native {
  win32::Handle pipe;
  win32::Handle process;
  std::jthread feeder;  // It ends once the program has, at the latest.
};

ProgramOutput::ProgramOutput(const std::string& name, const std::vector<std::string>& arguments,
                             std::string input)
    : native_(std::make_unique<Native>()) {
  const std::wstring program = FindOnPath(name);
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  if (CreatePipe(&read_end, &write_end, nullptr, 0) == FALSE) FailToRun(name);
  native_->pipe.reset(read_end);
  const win32::Handle childs_end(write_end);
  SetHandleInformation(write_end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  HANDLE feed_end = nullptr;
  if (CreatePipe(&read_end, &feed_end, nullptr, 0) == FALSE) FailToRun(name);
  win32::Handle feed(feed_end);
  const win32::Handle childs_input(read_end);
  SetHandleInformation(read_end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);

  std::wstring line = QuoteArgument(program);
  for (const std::string& word : arguments) line += L' ' + QuoteArgument(win32::Wide(word));
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = read_end;
  startup.hStdOutput = write_end;
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child{};
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                     &startup, &child) == FALSE) {
    FailToRun(name);
  }
  CloseHandle(child.hThread);
  native_->process.reset(child.hProcess);
  native_->feeder = std::jthread([feed = std::move(feed), input = std::move(input)]() mutable {
    DWORD written = 0;
    if (!input.empty())
      WriteFile(feed.get(), input.data(), static_cast<DWORD>(input.size()), &written, nullptr);
    feed.reset();
  });
}

// Terminating a process that has ended does nothing.
ProgramOutput::~ProgramOutput() { TerminateProcess(native_->process.get(), 1); }

size_t ProgramOutput::ReadSome(std::span<char> to) {
  const auto most = static_cast<DWORD>(std::min<size_t>(to.size(), MAXDWORD));
  DWORD got = 0;
  while (got == 0) {
    if (ReadFile(native_->pipe.get(), to.data(), most, &got, nullptr) != FALSE) continue;
    if (GetLastError() == ERROR_BROKEN_PIPE) return 0;
    Fail(KILN_ERROR_IO, "cannot read from a pipe: {}", win32::LastError().message());
  }
  return got;
}

bool ProgramOutput::Wait() {
  WaitForSingleObject(native_->process.get(), INFINITE);
  DWORD status = 0;
  return GetExitCodeProcess(native_->process.get(), &status) != FALSE && status == 0;
}

}  // namespace kiln::impl::tools
