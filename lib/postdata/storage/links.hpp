// A link to nothing is most often a link to a drive that is not mounted. Writing through it would
// fill the disk beneath the mount point, with files that vanish when the drive returns.
#pragma once

#include <optional>
#include <string>

#include "core/os/file.hpp"

namespace kiln::impl::postdata {

// Where the link ends, if `place` is a link and nothing is there.
std::optional<Path> MissingTarget(const Place& place);

// Whether the file is a link's target or has a second hard link, and so may be other data too.
bool HasOtherName(const Place& file);

// "a link to ..., which does not exist. Is that drive mounted?"
std::string DescribeBrokenLink(const Path& target);

// Fails if a file that is to be written is a link to nothing.
void RequireLinkTarget(const Place& file);
// Fails if the directory, or one above it, is a link to nothing.
void RequireLinksOnTheWay(const Path& directory);

}  // namespace kiln::impl::postdata
