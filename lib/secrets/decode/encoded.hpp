// Has the device find what may be encoded text.
#pragma once

#include "kiln/scan.hpp"

namespace kiln::impl::secrets {

// The patterns' indexes are those of Encoding. No match reaches past the end of its line.
scan::Rules CompileEncodings();

// Gives what the session's Find would. A history comes as versions of a file, one after another, so
// the first and last lines that a text shares with the one before it are not searched again.
std::vector<scan::Span> FindEncoded(const scan::Session& session, std::string_view haystack,
                                    std::span<const uint64_t> starts);

}  // namespace kiln::impl::secrets
