#pragma once

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/native.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"

namespace kiln::impl {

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

// Every failure with a temporary file gets the same remedy.
auto InTemporarySpace(const auto& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    Fail(KILN_ERROR_IO, "{}; a large text needs temporary space, and TMPDIR says where",
         Printable(error.what()));
  }
}

// Its folder is removed at once, so that no crash leaves secrets behind.
inline std::shared_ptr<File> NamelessFile() {
  return InTemporarySpace([] {
    const ScratchDirectory folder;
    return std::make_shared<File>(folder.path() / "text", File::Mode::kCreate);
  });
}

inline void AppendToNameless(File& file, std::string_view bytes) {
  InTemporarySpace([&] { file.Write(file.size(), AsBytes(bytes)); });
}

}  // namespace kiln::impl
