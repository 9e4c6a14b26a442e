// pocl's own cache, in which it keeps each program as bitcode, and each kernel as a shared library.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/os/file.hpp"

namespace kiln::impl {

inline constexpr const char* kMovePoclCache = "set POCL_CACHE_DIR to another folder";

// The folder that pocl 3.1 to 7.1 choose. It is empty where Kiln does not know.
Path PoclCacheDirectory();

// Why pocl cannot write a kernel there and load it, if it cannot.
std::optional<std::string> FaultOfPoclCache();

// pocl aborts on a file of its own that is empty or cut short, as after a power cut
// (pocl/pocl#534), and makes a missing one anew. This removes such files, and returns how many
// there were.
size_t RemoveDamagedPoclFiles();

}  // namespace kiln::impl
