#pragma once

#include <string_view>

namespace kiln::impl::tools::secrets {

// The two tests below look at no more than this much of a file's start.
inline constexpr size_t kTellingBytes = 36 << 10;

// Recognises archives, programs, fonts, databases and documents by their magic numbers. gitleaks
// skips these in a folder, and scans other binary files.
bool IsApplicationFile(std::string_view start);

// Applies git's own test, but lets through a text whose encoding the tools can decode.
bool IsBinaryToGit(std::string_view start);

}  // namespace kiln::impl::tools::secrets
