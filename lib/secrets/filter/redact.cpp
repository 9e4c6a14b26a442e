#include "secrets/filter/redact.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "secrets/locate/repaired.hpp"

namespace kiln::impl::secrets {
namespace {

// What may stand between a name and its value, and after the value.
constexpr std::string_view kGlue = " \t=:>\"'`";
constexpr std::string_view kClosers = "\"'`;,";
constexpr size_t kMostGlue = 6;

bool IsWordEdge(std::string_view text, size_t at) {
  return at == 0 || at == text.size() || !IsLetterOrDigit(text[at - 1]) ||
         !IsLetterOrDigit(text[at]);
}

// Returns where the word that ends at `end` starts. In camelCase, a capital starts one.
size_t StartOfWord(std::string_view text, size_t end) {
  const auto is_hump = [&](size_t at) {
    return text[at] >= 'A' && text[at] <= 'Z' && text[at - 1] >= 'a' && text[at - 1] <= 'z';
  };
  size_t start = end;
  while (start != 0 && IsLetterOrDigit(text[start - 1]) && (start == end || !is_hump(start)))
    --start;
  return start;
}

// Returns how much of the end of the text before a secret may be shown.
size_t SizeOfName(std::string_view before, const Rule& rule) {
  const size_t glue_start = before.find_last_not_of(kGlue) + 1;
  if (before.size() - glue_start > kMostGlue) return 0;
  size_t shown = glue_start;
  for (size_t end = glue_start; end != 0;) {
    const size_t start = StartOfWord(before, end);
    if (!rule.words.contains(Lower(before.substr(start, end - start)))) break;
    shown = start;
    end = start;
    if (end != 0 && std::string_view("_-.").find(before[end - 1]) != std::string::npos)
      shown = --end;
  }
  return before.size() - shown;
}

// Returns how much of the start of the text before a secret may be shown.
size_t SizeOfFirstWord(std::string_view before, const Rule& rule) {
  const size_t end = std::ranges::find_if_not(before, IsLetterOrDigit) - before.begin();
  const bool is_own = rule.words.contains(Lower(before.substr(0, end)));
  return is_own && before.substr(end).starts_with(' ') ? end + 1 : 0;
}

}  // namespace

std::string RedactedMatch(const Finding& finding) {
  if (finding.secret.empty()) return std::string(kRedacted);
  const std::string_view match = finding.match;
  std::string_view before = match.substr(0, finding.sensitive_in_match.start);
  const std::string_view after = match.substr(before.size() + finding.secret.size());

  const std::string_view name = before.substr(before.size() - SizeOfName(before, *finding.rule));
  before.remove_suffix(name.size());
  const std::string_view first = before.substr(0, SizeOfFirstWord(before, *finding.rule));
  std::string_view gap = before.ends_with(' ') ? "... " : "...";
  if (before.size() == first.size() || name.empty()) gap = "";
  const bool is_closed =
      after.size() <= 2 && after.find_first_not_of(kClosers) == std::string::npos;
  Mask shown(fmt::format("{}{}{}{}{}", first, gap, name, kRedacted, is_closed ? after : ""));
  SecretSet own;
  own.Add(finding.secret);
  shown.Hide(own);
  return shown.Shown();
}

void SecretSet::Add(std::string_view secret) {
  secret = Trim(secret);
  if (secret.size() < kKeyBytes) return;
  first_bytes_.set(static_cast<uint8_t>(secret.front()));
  if (by_start_[std::string(secret.substr(0, kKeyBytes))].emplace(secret).second)
    bytes_ += sizeof(std::string) + secret.size();
}

size_t SecretSet::LongestAt(std::string_view text, size_t offset) const {
  if (!first_bytes_[static_cast<uint8_t>(text[offset])]) return 0;
  const auto entry = by_start_.find(std::string(text.substr(offset, kKeyBytes)));
  if (entry == by_start_.end()) return 0;
  // The last secret that is not above the text starts it, or shares a start with any that does.
  for (std::string_view rest = text.substr(offset); rest.size() >= kKeyBytes;) {
    const auto above = entry->second.upper_bound(rest);
    if (above == entry->second.begin()) break;
    const std::string& secret = *std::prev(above);
    const size_t shared = std::ranges::mismatch(secret, rest).in1 - secret.begin();
    constexpr size_t kShortestInWord = 8;
    const bool is_word = IsWordEdge(text, offset) && IsWordEdge(text, offset + shared);
    if (shared == secret.size() && (shared >= kShortestInWord || is_word)) return shared;
    rest = rest.substr(0, std::min(shared, secret.size() - 1));
  }
  return 0;
}

void Mask::Hide(size_t offset, size_t size) {
  std::fill_n(is_hidden_.begin() + static_cast<ptrdiff_t>(offset), size, true);
}

void Mask::Hide(const SecretSet& secrets) {
  for (size_t at = 0; at < text_.size(); ++at) Hide(at, secrets.LongestAt(text_, at));
}

void Mask::HideTokenLikeWords() {
  constexpr size_t kShortest = 8;
  for (auto start = text_.begin(); start != text_.end();) {
    const auto end = std::find_if_not(start, text_.end(), IsLetterOrDigit);
    const std::string_view word(start, end);
    if (word.size() >= kShortest && word.find_first_of("0123456789") != std::string::npos)
      Hide(start - text_.begin(), word.size());
    start = std::find_if(end, text_.end(), IsLetterOrDigit);
  }
}

std::string Mask::Shown() const {
  std::string shown;
  for (size_t at = 0; at < text_.size(); ++at) {
    if (!is_hidden_[at]) {
      shown += text_[at];
    } else if (at == 0 || !is_hidden_[at - 1]) {
      shown += kRedacted;
    }
  }
  return shown;
}

}  // namespace kiln::impl::secrets
