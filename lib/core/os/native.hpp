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

// Returns whether this process is root and is making a file for another user.
bool IsRootActingFor(const Ownership& ownership);

// These do nothing on a file system without modes or owners.
void MakePrivate(const Path& directory);
void GiveToParentsOwner(const Path& directory);

Path Absolute(const Path& path);

// These need an absolute path that exists.
uint64_t FreeSpace(const Path& path);
uint64_t FileSystemId(const Path& path);

}  // namespace kiln::impl::native
