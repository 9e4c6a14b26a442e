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

  // Fails with KILN_ERROR_INVALID_ARGUMENT, and the reason alone.
  static Regex Parse(const std::string& pattern);
  // Each keeps its own flags.
  static Regex AnyOf(std::span<const Regex> choices);
  // Plain words, in any case. With none, it matches nothing.
  static Regex AnyWord(std::span<const std::string> words);

  [[nodiscard]] const std::string& pattern() const;
  [[nodiscard]] size_t GroupCount() const;

  [[nodiscard]] bool IsFoundIn(std::string_view bytes) const;
  // The groups of the first match, with empty spans for those that take no part. None without a
  // match.
  [[nodiscard]] std::vector<Span> GroupsIn(std::string_view bytes) const;

  // The leftmost-first match from `start` on, in valid UTF-8. A text that is cut short always has
  // one; see OpenEnded.
  [[nodiscard]] std::optional<Span> Find(std::string_view text, size_t start, Ending ending) const;

 private:
  struct Forms;

  explicit Regex(std::string pattern);

  std::shared_ptr<Forms> forms_;
};

}  // namespace kiln::impl::tools::secrets
