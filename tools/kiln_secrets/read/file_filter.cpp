#include "kiln_secrets/read/file_filter.hpp"

#include <algorithm>

#include "common/encoding.hpp"
#include "core/error.hpp"
#include "core/os/place.hpp"
#include "kiln_secrets/read/binary.hpp"

namespace kiln::impl::tools::secrets {

std::string CleanPath(const std::string& path) {
  if (path == "-") return "";
  std::string clean = ToText(ToPath(path).lexically_normal());
  std::ranges::replace(clean, static_cast<char>(Path::preferred_separator), '/');
  if (clean.size() > 1 && clean.ends_with('/')) clean.pop_back();
  return clean;
}

FileFilter::FileFilter(std::unique_ptr<Source> source, Tests tests)
    : source_(std::move(source)), tests_(std::move(tests)), start_(kTellingBytes) {}

std::optional<Origin> FileFilter::Next() {
  while (std::optional<Origin> origin = source_->Next()) {
    try {
      if (!origin->error.empty() || Accepts(*origin)) return origin;
    } catch (const Failure& failure) {
      origin->error = failure.what();
      return origin;
    }
  }
  return std::nullopt;
}

bool FileFilter::Accepts(Origin& origin) {
  origin.path = CleanPath(origin.path);
  if (last_binary_ && last_binary_->IsInSameFileAs(origin)) return false;
  if (tests_.is_skipped(origin)) return false;

  unread_ = {start_.data(), source_->Read(start_)};
  has_more_ = unread_.size() == start_.size();
  if (origin.first_line != 1) return true;
  if (!origin.path.empty() && tests_.is_binary(unread_)) {
    last_binary_ = origin;
    ++binary_files_;
    return false;
  }
  if (unread_.starts_with(kUtf8Mark)) {
    unread_.remove_prefix(kUtf8Mark.size());
    origin.file_offset += kUtf8Mark.size();
  }
  return !unread_.empty();
}

size_t FileFilter::Read(std::span<char> to) {
  const size_t got = unread_.copy(to.data(), to.size());
  unread_.remove_prefix(got);
  return has_more_ ? got + source_->Read(to.subspan(got)) : got;
}

}  // namespace kiln::impl::tools::secrets
