#pragma once

#include <string_view>

namespace kiln::impl::tools::secrets {

// How much of a file's start the two tests look at, at most.
inline constexpr size_t kTellingBytes = 36 << 10;

// Archives, programs, fonts, databases and documents, by their magic numbers. gitleaks skips
// these in a folder, and scans other binary files.
bool IsApplicationFile(std::string_view start);

// The test that git itself applies. Text in UTF-16 with a byte order mark is let through.
bool IsBinaryToGit(std::string_view start);

}  // namespace kiln::impl::tools::secrets
