#include "kiln_secrets/git/records.hpp"

#include <algorithm>
#include <ctime>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl::tools {
namespace {

[[noreturn]] void FailToUnderstand() {
  Fail(KILN_ERROR_IO, "git printed something unexpected; --log-opts should only choose commits");
}

std::string UtcDate(const std::string& seconds) {
  const auto time = static_cast<std::time_t>(std::strtoll(seconds.c_str(), nullptr, 10));
  const std::tm* const parts = std::gmtime(&time);
  std::array<char, 64> date{};
  if (parts != nullptr) std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%SZ", parts);
  return date.data();
}

// The header has a colon for each parent, and then the modes, the blobs and the status. The
// parents' come before the result's.
void TakeChange(std::string_view header, Fields& fields, Revision& revision) {
  const size_t parents = header.find_first_not_of(':');
  const std::vector<std::string> words = WordsIn(header.substr(std::min(parents, header.size())));
  if (words.size() != (2 * parents) + 3) FailToUnderstand();
  const std::string& status = words.back();
  const std::string old_path = fields.Take();
  const bool has_two_paths = parents == 1 && (status[0] == 'R' || status[0] == 'C');
  const std::string path = has_two_paths ? fields.Take() : old_path;

  const auto blob_of = [&](size_t side) {
    const std::string& blob = words[parents + 1 + side];
    const bool is_none =
        words[side] == "160000" || blob.find_first_not_of('0') == std::string::npos;
    return is_none ? "" : blob;
  };
  const std::string& mode = words[parents];
  Change change{.kind = Change::Kind::kFile, .now = {path, blob_of(parents)}, .before = {}};
  if (mode == "120000") change.kind = Change::Kind::kLink;
  if (mode == "160000") change.kind = Change::Kind::kSubmodule;
  if (status == "U") change.kind = Change::Kind::kUnmerged;
  // A copy brings its secrets to a new file.
  for (size_t side = 0; side < parents && status[0] != 'C'; ++side) {
    change.before.push_back({.path = old_path, .blob = blob_of(side)});
  }
  if (mode == "000000" && status != "U") {
    revision.has_deletions = true;
  } else {
    revision.changes.push_back(std::move(change));
  }
}

}  // namespace

std::vector<std::string> WordsIn(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  std::vector<std::string> words;
  for (size_t start = text.find_first_not_of(kSpaces); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(kSpaces, start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSpaces, end);
  }
  return words;
}

std::string_view Fields::Unread() {
  if (unread_.empty()) unread_ = {buffer_.data(), program_.ReadSome(buffer_)};
  return unread_;
}

std::string Fields::Take(char end) {
  std::string text;
  while (!Unread().empty()) {
    const size_t size = std::min(unread_.find(end), unread_.size());
    text += unread_.substr(0, size);
    const bool is_whole = size != unread_.size();
    unread_.remove_prefix(is_whole ? size + 1 : size);
    if (is_whole) break;
  }
  return text;
}

size_t Fields::Read(std::span<char> to) {
  if (unread_.empty() && to.size() >= buffer_.size() / 2) return program_.ReadSome(to);
  const size_t size = Unread().copy(to.data(), to.size());
  unread_.remove_prefix(size);
  return size;
}

secrets::Commit TakeCommit(std::string hash, Fields& fields) {
  // Braces fix the order of the calls.
  secrets::Commit commit{.hash = std::move(hash),
                         .author = fields.Take(),
                         .email = fields.Take(),
                         .date = UtcDate(fields.Take()),
                         .message = std::string(Trim(fields.Take()))};
  std::erase(commit.message, '\r');
  return commit;
}

std::vector<Revision> TakeRevisions(Fields& fields, const std::function<void()>& tick) {
  std::vector<Revision> revisions;
  while (!fields.AtEnd()) {
    const std::string field(Trim(fields.Take()));
    if (field.starts_with('\1')) {
      Revision& revision = revisions.emplace_back();
      revision.parents = WordsIn(fields.Take());
      revision.commit = std::make_shared<secrets::Commit>(TakeCommit(field.substr(1), fields));
      tick();
    } else if (field.starts_with(':')) {
      if (revisions.empty()) revisions.emplace_back();
      TakeChange(field, fields, revisions.back());
    } else if (!field.empty()) {
      FailToUnderstand();
    }
  }
  return revisions;
}

}  // namespace kiln::impl::tools
