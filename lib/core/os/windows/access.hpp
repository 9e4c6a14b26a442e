// Files that belong to the user who runs this process.
#pragma once

#include "core/os/windows/win32.hpp"

namespace kiln::impl::win32 {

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
