#pragma once

#include "kiln_secrets/git/repository.hpp"

namespace kiln::impl::tools {

// What a pre-push hook is told.
struct Push {
  Words sent;
  Words had;  // The remote has these, though this repository may not.
  // An option of git log for the refs that track the remote, or "" if they are out of date.
  std::string tracked;
};

// Reads git's lines from standard input, or else the pre-commit framework's variables. With no name
// for the remote, all remotes count.
Push ReadPush(const Repository& repository, const std::string& remote);

}  // namespace kiln::impl::tools
