#include "kiln_secrets/read/patch.hpp"

#include <array>
#include <charconv>
#include <ctime>

#include "core/text.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// Returns the number that the text starts with.
uint64_t LeadingNumber(std::string_view text, int base = 10) {
  uint64_t number = 0;
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number, base);
  return number;
}

std::string UtcDate(std::string_view seconds) {
  const auto time = static_cast<std::time_t>(LeadingNumber(seconds));
  const std::tm* const parts = std::gmtime(&time);
  std::array<char, 64> date{};
  if (parts != nullptr) std::strftime(date.data(), date.size(), "%Y-%m-%dT%H:%M:%SZ", parts);
  return date.data();
}

// git writes an unusual name as a string of C, and puts a tab after a name that has a space.
std::string Unquoted(std::string_view name) {
  if (name.ends_with('\t')) name.remove_suffix(1);
  if (!name.starts_with('"')) return std::string(name);
  constexpr std::string_view kLetters = "abtnvfr\"\\";
  constexpr std::string_view kMeanings = "\a\b\t\n\v\f\r\"\\";
  std::string plain;
  for (size_t at = 1; at + 1 < name.size();) {
    if (name[at] != '\\') {
      plain += name[at];
      at += 1;
    } else if (const size_t letter = kLetters.find(name[at + 1]); letter != std::string::npos) {
      plain += kMeanings[letter];
      at += 2;
    } else {
      plain += static_cast<char>(LeadingNumber(name.substr(at + 1, 3), 8));
      at += 4;
    }
  }
  return plain;
}

}  // namespace

std::string_view PatchSource::Unread() {
  if (unread_.empty()) unread_ = {buffer_.data(), git_.ReadSome(buffer_)};
  return unread_;
}

void PatchSource::Pass(char end, std::string* kept) {
  while (!Unread().empty()) {
    const std::string_view before = unread_.substr(0, unread_.find(end));
    if (kept != nullptr) *kept += before;
    unread_.remove_prefix(before.size());
    if (unread_.empty()) continue;
    unread_.remove_prefix(1);
    return;
  }
}

std::string PatchSource::Take(char end) {
  std::string text;
  Pass(end, &text);
  return text;
}

void PatchSource::ReadCommit() {
  Pass('\0');
  Commit commit;
  commit.hash = Take('\0');
  commit.author = Take('\0');
  commit.email = Take('\0');
  commit.date = UtcDate(Take('\0'));
  commit.message = Trim(Take('\0'));
  std::erase(commit.message, '\r');
  commit_ = std::make_shared<const Commit>(std::move(commit));
  is_in_hunk_ = false;
}

void PatchSource::ReadHeader(std::string_view line) {
  // A hunk's header is "@@ -old,count +new,count @@".
  is_in_hunk_ = line.starts_with("@@ ");
  if (is_in_hunk_) line_ = LeadingNumber(line.substr(line.find('+') + 1));
  // The name starts with b/. With ./ in its place, a file named - is not standard input.
  if (line.starts_with("+++ ")) path_ = fmt::format(".{}", Unquoted(line.substr(4)).substr(1));
}

std::optional<Origin> PatchSource::Next() {
  // Skips what the caller left unread of the last text.
  while (is_in_added_line_) {
    std::array<char, 4096> unwanted{};
    Read(unwanted);
  }
  while (!has_ended_ && !Unread().empty()) {
    const char sign = unread_.front();
    if (sign == '\0') {
      ReadCommit();
    } else if (!is_in_hunk_ || sign == '@' || sign == 'd') {
      ReadHeader(Take('\n'));
    } else if (sign == '+') {
      unread_.remove_prefix(1);
      is_in_added_line_ = true;
      return Origin{.path = path_, .first_line = line_, .commit = commit_};
    } else {
      // GIT_DIFF_OPTS brings unchanged lines, whatever the options say.
      if (sign == ' ' || sign == '\n') ++line_;
      Pass('\n');
    }
  }
  if (has_ended_) return std::nullopt;
  has_ended_ = true;
  if (git_.Wait()) return std::nullopt;
  return Origin{.path = "git", .error = "it failed, so not all changes were scanned"};
}

size_t PatchSource::Read(std::span<char> to) {
  size_t got = 0;
  while (is_in_added_line_ && got < to.size()) {
    const std::string_view fitting = Unread().substr(0, to.size() - got);
    const size_t part = fitting.substr(0, fitting.find('\n')).copy(&to[got], fitting.size());
    unread_.remove_prefix(part);
    got += part;
    if (part != 0) continue;

    Pass('\n');
    ++line_;
    // A backslash starts the note that the file has no newline at its end.
    if (!Unread().starts_with('\\')) {
      to[got] = '\n';
      ++got;
    }
    is_in_added_line_ = unread_.starts_with('+');
    if (is_in_added_line_) unread_.remove_prefix(1);
  }
  return got;
}

}  // namespace kiln::impl::tools::secrets
