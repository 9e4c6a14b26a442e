// Files that belong to the user who runs this process.
#pragma once

#include "core/os/windows/win32.hpp"

namespace kiln::impl::win32 {

// For a new file to which only that user has access, whatever its folder would pass on.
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

// Whether that user owns the file.
bool IsOurs(const Handle& file);

}  // namespace kiln::impl::win32
