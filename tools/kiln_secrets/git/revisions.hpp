#pragma once

#include "kiln_secrets/git/repository.hpp"

namespace kiln::impl::tools {

// Lists what the command line asks to scan: any tags, and then the commits from the newest on. A
// merge has only the files that differ from all of its parents.
std::vector<Revision> ListRevisions(const Arguments& arguments, const Repository& repository,
                                    secrets::Search& search);

}  // namespace kiln::impl::tools
