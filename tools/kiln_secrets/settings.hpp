// Finds the config and the ignore files where gitleaks does.
#pragma once

#include "kiln_secrets/arguments.hpp"
#include "kiln_secrets/git/repository.hpp"
#include "secrets/filter/ignore_list.hpp"

namespace kiln::impl::tools {

// Returns the folders that are being scanned. `repository` is null outside git, here and below.
Words ScannedFolders(const Arguments& arguments, const Repository* repository);

// Both say their warnings.
secrets::Config FindConfig(const Arguments& arguments, const Repository* repository);
secrets::IgnoreList FindIgnoreList(const Arguments& arguments, const Words& folders);

}  // namespace kiln::impl::tools
