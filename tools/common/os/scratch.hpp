#pragma once

#include <fmt/core.h>

#include "core/os/native.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::tools {

// A new private directory, which is removed with its contents at the end.
class ScratchDirectory {
 public:
  // The default parent is the system's folder for temporary files.
  explicit ScratchDirectory(const Path& parent = {})
      : path_((parent.empty() ? std::filesystem::temp_directory_path() : parent) /
              fmt::format("kiln-{:016x}", RandomSeed())) {
    std::error_code error;
    if (!create_directory(path_, error)) {
      native::FailTo("create", path_, error ? error : make_error_code(std::errc::file_exists));
    }
    native::MakePrivate(path_);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace kiln::impl::tools
