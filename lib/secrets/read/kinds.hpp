// Tells what a file is by its start, whatever its name.
#pragma once

#include <optional>
#include <string_view>

#include "secrets/read/archive.hpp"

namespace kiln::impl::secrets {

// The tests below look at no more than this much.
inline constexpr size_t kTellingBytes = 36 << 10;

std::optional<Packing> PackingOf(std::string_view start);

inline constexpr size_t kZipRecordBytes = 22;

// A zip is read from its end, so it may follow a launcher, or be followed by a comment. Returns the
// offset after its last record, if the end of a file has one.
std::optional<size_t> EndOfZip(std::string_view end);

// Takes a zip's last record, which ends at `end` in its file. Returns how many bytes come before
// that zip, by the offsets in the record.
uint64_t BytesBeforeZip(std::string_view record, uint64_t end);

// These compressions have no signature, or libarchive lacks them.
bool IsNamedAsUnknownPacking(std::string_view path);

// Recognises programs, fonts, and git's packs.
bool IsOpaque(std::string_view start);

// Such a file stands for one that is kept outside its repository.
inline bool IsLfsPointer(std::string_view start) {
  return start.starts_with("version https://git-lfs.github.com/spec/");
}

}  // namespace kiln::impl::secrets
