// What the portable files of this folder and each system's file.cpp need of one another.
#pragma once

#include <system_error>

#include "core/os/file.hpp"

namespace kiln::impl::native {

[[noreturn]] void FailTo(const char* action, const Place& place, std::error_code reason);
[[noreturn]] void FailIrregular(const Place& place);
[[noreturn]] void FailForeign(const Place& place);

enum class Existing : uint8_t { kReplace, kKeep };
std::error_code Rename(const Place& from, const Place& to, Existing existing);
std::error_code Unlink(const Place& place);

// Whether a file that we create would be root's, and not this owner's.
bool IsRootActingFor(const Ownership& ownership);

// A file system without modes or owners is no failure.
void MakePrivate(const Path& directory);
void GiveToParentsOwner(const Path& directory);

Path Absolute(const Path& path);

// The path is absolute, and exists.
uint64_t FreeSpace(const Path& path);
uint64_t FileSystemId(const Path& path);

}  // namespace kiln::impl::native
