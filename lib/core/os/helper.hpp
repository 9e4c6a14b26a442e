// Running one of Kiln's own programs from the library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/os/file.hpp"

namespace kiln {

// The path of a program that is installed beside the file that holds this code.
Path HelperPath(const std::string& name);

struct HelperExit {
  enum class Kind : uint8_t {
    kExited,
    kCrashed,
    kTimedOut,
    kUnknown,  // It did not start, someone stopped it, or its status was collected elsewhere.
  };
  Kind kind;
  int status = 0;  // For kExited.
};

// Waits for the program, which has no standard streams. It is killed after `seconds`.
HelperExit RunHelper(const Path& program, const std::vector<std::string>& arguments,
                     unsigned seconds);

// For the helper itself. A crash then leaves no core file and opens no dialog, and the process ends
// after `seconds` even if it hangs and its parent is gone.
void BecomeHelper(unsigned seconds);

}  // namespace kiln
