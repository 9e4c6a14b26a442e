#include "common/os/process.hpp"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/os/windows/win32.hpp"

namespace kiln::impl::tools {
namespace {

std::atomic<int (*)(int)> on_interrupt = nullptr;
std::atomic<int> interrupted_status = 0;

// Runs on a thread of its own.
BOOL WINAPI OnConsoleEvent(DWORD event) {
  if (interrupted_status == 0) {
    interrupted_status = on_interrupt.load()(event == CTRL_C_EVENT ? SIGINT : SIGTERM);
    Sleep(1000);
  }
  return TerminateProcess(GetCurrentProcess(), static_cast<UINT>(interrupted_status));
}

}  // namespace

Path OwnPath() {
  std::wstring path(win32::kLongestText, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), win32::kLongestText));
  return path;
}

void KeepOutOfUsersCache() {}

void SetUnlessSet(const char* variable, const char* value) {
  if (std::getenv(variable) == nullptr) _putenv_s(variable, value);
}

// The tools' manifest makes their arguments UTF-8.
void PrepareStreams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  static const UINT callers_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(callers_page); });
}

bool IsTerminal(std::FILE* stream) {
  DWORD id = STD_INPUT_HANDLE;
  if (stream != stdin) id = stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE;
  HANDLE console = GetStdHandle(id);
  DWORD mode = 0;
  if (GetConsoleMode(console, &mode) == FALSE) return false;
  return stream == stdin ||
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
}

bool IsInputPiped() {
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (GetFileType(input) == FILE_TYPE_DISK) return GetFileSize(input, nullptr) != 0;
  if (GetFileType(input) != FILE_TYPE_PIPE) return false;
  for (int tries = 0; tries < 100; ++tries) {
    DWORD waiting = 0;
    if (PeekNamedPipe(input, nullptr, 0, nullptr, &waiting, nullptr) == FALSE)
      return GetLastError() != ERROR_BROKEN_PIPE;  // That says it is empty, and has no writer.
    if (waiting != 0) break;
    Sleep(10);
  }
  return true;
}

std::optional<unsigned> TerminalColumns() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!IsTerminal(stderr) ||
      GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen) == FALSE) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void CatchInterrupts(int (*interrupted)(int signal)) {
  on_interrupt = interrupted;
  SetConsoleCtrlHandler(OnConsoleEvent, TRUE);
}

std::error_code BecomeProgram(const Path& /*program*/, char** /*argv*/) {
  return make_error_code(std::errc::not_supported);
}

}  // namespace kiln::impl::tools
