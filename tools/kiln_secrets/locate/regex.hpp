#pragma once

#include <optional>
#include <span>

#include "kiln_secrets/read/text.hpp"

namespace kiln::impl::tools::secrets {

// A regex of Go's. RE2 compiles it when it is first used, since most of a config's never are.
// Copies share that work, and any thread may use them.
class Regex {
 public:
  enum class Ending : uint8_t { kWhole, kCutShort };

  // Fails with KILN_ERROR_INVALID_ARGUMENT. The message has only the reason, without a place.
  static Regex Parse(const std::string& pattern);
  // Each of the choices keeps its own flags.
  static Regex AnyOf(std::span<const Regex> choices);
  // Matches any of the plain words, ignoring case. With no words it matches nothing.
  static Regex AnyWord(std::span<const std::string> words);

  [[nodiscard]] const std::string& pattern() const;
  [[nodiscard]] size_t GroupCount() const;

  [[nodiscard]] bool IsFoundIn(std::string_view bytes) const;
  // Returns the groups of the first match, or none if there is no match. A group that takes no part
  // has an empty span.
  [[nodiscard]] std::vector<Span> GroupsIn(std::string_view bytes) const;

  // Returns the leftmost-first match from `start` on. The text must be valid UTF-8. A text that is
  // cut short always has a match; see OpenEnded.
  [[nodiscard]] std::optional<Span> Find(std::string_view text, size_t start, Ending ending) const;

 private:
  struct Forms;

  explicit Regex(std::string pattern);

  std::shared_ptr<Forms> forms_;
};

}  // namespace kiln::impl::tools::secrets
