#include "common/source.hpp"

namespace kiln::impl::tools {

std::optional<Origin> FileSource::Next() {
  file_.reset();
  std::optional<Walker::Entry> entry = walker_.Next();
  if (!entry) return std::nullopt;
  path_ = entry->path;
  Origin origin{.path = std::move(entry->path), .error = std::move(entry->error)};
  if (path_ != "-") origin.file = path_;
  return origin;
}

size_t FileSource::Read(std::span<char> to) {
  if (!file_) file_.emplace(path_);
  return file_->Read(to);
}

}  // namespace kiln::impl::tools
