#include "secrets/read/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <cstdio>
#include <utility>

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"

namespace kiln::impl::secrets {
namespace {

// Allows exactly one filter. Left to choose, libarchive would stack them, out of sight of the
// limits. Without the filter's library, it would run a program.
int Unwrap(::archive* handle, int filter, const char* library = "") {
  if (library == nullptr) Fail(KILN_ERROR_IO, "this build's libarchive lacks its compression");
  archive_read_support_format_raw(handle);
  archive_read_support_format_empty(handle);
  return archive_read_append_filter(handle, filter);
}

int Enable(::archive* handle, Packing packing) {
  switch (packing) {
    case Packing::kTar:
      archive_read_support_format_tar(handle);
      return archive_read_set_format_option(handle, "tar", "read_concatenated_archives", "1");
    case Packing::kCpio:
      return archive_read_support_format_cpio(handle);
    case Packing::kAr:
      return archive_read_support_format_ar(handle);
    case Packing::kZip:
      return archive_read_support_format_zip(handle);
    case Packing::kSevenZip:
      return archive_read_support_format_7zip(handle);
    case Packing::kRar:
      return archive_read_support_format_rar(handle);
    case Packing::kRar5:
      return archive_read_support_format_rar5(handle);
    case Packing::kCab:
      return archive_read_support_format_cab(handle);
    case Packing::kIso:
      return archive_read_support_format_iso9660(handle);
    case Packing::kGzip:
      return Unwrap(handle, ARCHIVE_FILTER_GZIP, archive_zlib_version());
    case Packing::kBzip2:
      return Unwrap(handle, ARCHIVE_FILTER_BZIP2, archive_bzlib_version());
    case Packing::kXz:
      return Unwrap(handle, ARCHIVE_FILTER_XZ, archive_liblzma_version());
    case Packing::kLzip:
      return Unwrap(handle, ARCHIVE_FILTER_LZIP, archive_liblzma_version());
    case Packing::kZstd:
      return Unwrap(handle, ARCHIVE_FILTER_ZSTD, archive_libzstd_version());
    case Packing::kLz4:
      return Unwrap(handle, ARCHIVE_FILTER_LZ4, archive_liblz4_version());
    case Packing::kCompress:
      // Appending this filter crashes libarchive 3.6, since it reads before the input is open.
      archive_read_support_format_raw(handle);
      return archive_read_support_filter_compress(handle);
    case Packing::kRpm:
      return Unwrap(handle, ARCHIVE_FILTER_RPM);
  }
  return ARCHIVE_FATAL;
}

std::string NameOf(archive_entry* entry) {
  const char* name = archive_entry_pathname_utf8(entry);
  if (name == nullptr) name = archive_entry_pathname(entry);
  return name != nullptr && *name != '\0' ? name : "(no name)";
}

}  // namespace

Archive::Archive(Packing packing, Reader stream) : packing_(packing), stream_(std::move(stream)) {
  Open();
}

Archive::Archive(Packing packing, Text whole) : packing_(packing), whole_(std::move(whole)) {
  Open();
}

void Archive::Open() {
  handle_ = {archive_read_new(), archive_read_free};
  if (!handle_) throw std::bad_alloc();
  archive_read_set_callback_data(handle_.get(), this);
  archive_read_set_read_callback(handle_.get(), [](::archive*, void* self, const void** bytes) {
    return static_cast<la_ssize_t>(static_cast<Archive*>(self)->Supply(bytes));
  });
  if (!stream_) {
    archive_read_set_seek_callback(
        handle_.get(), [](::archive*, void* self, la_int64_t offset, int whence) -> la_int64_t {
          return static_cast<Archive*>(self)->Seek(offset, whence);
        });
  }
  Check(Enable(handle_.get(), packing_));
  Check(archive_read_open1(handle_.get()));
  // A wrapping that fails at its first byte would pass for an empty one.
  if (IsWrapping(packing_) && archive_error_string(handle_.get()) != nullptr) Check(ARCHIVE_FATAL);
}

int64_t Archive::Supply(const void** bytes) noexcept {
  constexpr size_t kBlockBytes = 64 * kKiB;
  constexpr size_t kMostLookedAhead = kKiB;
  try {
    std::string_view block;
    if (stream_) {
      // The end of the block before stays, since Rest may start in it.
      buffer_.erase(buffer_.begin(), buffer_.end() - static_cast<ptrdiff_t>(std::min(
                                                         buffer_.size(), kMostLookedAhead)));
      const size_t kept = buffer_.size();
      buffer_.resize(kept + kBlockBytes);
      buffer_.resize(kept + stream_(std::span(buffer_).subspan(kept)));
      block = std::string_view(buffer_.data(), buffer_.size()).substr(kept);
    } else {
      block = whole_.Read({.start = position_, .end = position_ + kBlockBytes}, buffer_);
    }
    position_ += block.size();
    *bytes = std::to_address(block.begin());
    return std::ssize(block);
  } catch (...) {
    thrown_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

int64_t Archive::Seek(int64_t offset, int whence) noexcept {
  uint64_t target = offset;
  if (whence == SEEK_CUR) target += position_;
  if (whence == SEEK_END) target += whole_.size();
  if (target > whole_.size()) return ARCHIVE_FATAL;
  position_ = target;
  return static_cast<int64_t>(target);
}

void Archive::Check(int64_t result) {
  is_broken_ = is_broken_ || thrown_ || result == ARCHIVE_FATAL;
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  if (result >= 0) return;
  const char* const reason = archive_error_string(handle_.get());
  Fail(KILN_ERROR_IO, "cannot unpack it: {}",
       reason != nullptr ? Printable(Trim(reason)) : "it is damaged");
}

std::optional<Archive::Member> Archive::Next() {
  // libarchive drops a name that the locale cannot hold.
  const Utf8Locale locale;
  while (!is_broken_) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    // A warning is about a name or an attribute. After anything worse, nothing can be relied on.
    if (status != ARCHIVE_WARN && status < 0) is_broken_ = true;
    Check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
    if (status == ARCHIVE_EOF) break;
    if (archive_entry_filetype(entry) == AE_IFDIR && archive_entry_size(entry) == 0) continue;
    Member member{.name = IsWrapping(packing_) ? "" : NameOf(entry),
                  .size = std::nullopt,
                  .is_link = archive_entry_filetype(entry) == AE_IFLNK};
    if (archive_entry_size_is_set(entry) != 0) member.size = archive_entry_size(entry);
    return member;
  }
  return std::nullopt;
}

std::string Archive::Rest() const {
  if (is_broken_ || !IsWrapping(packing_)) return "";
  const uint64_t unused = position_ - archive_filter_bytes(handle_.get(), -1);
  return {buffer_.end() - static_cast<ptrdiff_t>(std::min<uint64_t>(unused, buffer_.size())),
          buffer_.end()};
}

size_t Archive::Read(std::span<char> to) {
  // A call that meets damage loses all that it has read.
  const size_t most = std::min<size_t>(to.size(), 64 * kKiB);
  const la_ssize_t got = archive_read_data(handle_.get(), to.data(), most);
  Check(got);
  return static_cast<size_t>(got);
}

}  // namespace kiln::impl::secrets
