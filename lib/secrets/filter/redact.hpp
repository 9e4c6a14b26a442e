// Taking secrets out of what is shown.
#pragma once

#include <bitset>
#include <unordered_map>

#include "secrets/finding.hpp"

namespace kiln::impl::secrets {

inline constexpr std::string_view kRedacted = "REDACTED";

// Any part of a match may be a credential. This shows only words that the rule itself spells out:
// the first of the match, and those of the name before the secret.
std::string RedactedMatch(const Finding& finding);

// Secrets to look for in other texts.
class SecretSet {
 public:
  // One of under four bytes would be found in nearly any text, and is left out.
  void Add(std::string_view secret);
  [[nodiscard]] size_t bytes() const { return bytes_; }

  // Returns the length of the longest secret at this offset, or 0. One of under eight bytes counts
  // only as a whole word.
  [[nodiscard]] size_t LongestAt(std::string_view text, size_t offset) const;

 private:
  static constexpr size_t kKeyBytes = 4;

  std::unordered_map<std::string, std::set<std::string, std::less<>>> by_start_;
  std::bitset<256> first_bytes_;  // Most places fail this at once.
  size_t bytes_ = 0;
};

// A text, and which of its bytes are not to be shown.
class Mask {
 public:
  explicit Mask(std::string text) : text_(std::move(text)), is_hidden_(text_.size()) {}

  void Hide(const SecretSet& secrets);
  // Words such as a1b2c3d4 may be secrets that no rule has found here.
  void HideTokenLikeWords();

  [[nodiscard]] std::string Shown() const;

 private:
  void Hide(size_t offset, size_t size);

  std::string text_;
  std::vector<bool> is_hidden_;
};

}  // namespace kiln::impl::secrets
