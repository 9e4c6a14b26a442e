#include "postdata/storage/links.hpp"

#include "core/error.hpp"

namespace kiln::impl::postdata {

std::optional<Path> MissingTarget(const Place& place) {
  if (!IsLink(place) || Examine(place)) return std::nullopt;
  return std::filesystem::weakly_canonical(LinkTarget(place).path());
}

bool HasOtherName(const Place& file) {
  const std::optional<FileFacts> facts = Examine(file);
  return IsLink(file) || (facts && facts->names > 1);
}

std::string DescribeBrokenLink(const Path& target) {
  return fmt::format("a link to {}, which does not exist. Is that drive mounted?",
                     QuotePath(target));
}

void RequireLinkTarget(const Place& file) {
  if (const std::optional<Path> target = MissingTarget(file)) {
    Fail(KILN_ERROR_IO,
         "{} is {} Nothing is written there unless you ask for it (--create-link-targets)",
         QuotePath(file), DescribeBrokenLink(*target));
  }
}

void RequireLinksOnTheWay(const Path& directory) {
  std::error_code unknown;
  for (Path level = directory;
       level.has_relative_path() && !std::filesystem::exists(level, unknown);
       level = level.parent_path()) {
    if (const std::optional<Path> target = MissingTarget(level)) {
      Fail(KILN_ERROR_IO, "{} is {}", QuotePath(level), DescribeBrokenLink(*target));
    }
  }
}

}  // namespace kiln::impl::postdata
