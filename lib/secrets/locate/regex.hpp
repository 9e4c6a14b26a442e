#pragma once

#include <optional>
#include <set>
#include <span>

#include "kiln/scan.hpp"
#include "secrets/read/text.hpp"

namespace kiln::impl::secrets {

// A regex of Go's. RE2 checks its syntax and tries it on short texts, and the library locates its
// matches. Each compiles it when it first needs to, since most of a config's are never used. Copies
// share that work, and any thread may use them.
class Regex {
 public:
  // Fails with KILN_ERROR_INVALID_ARGUMENT. The message has only the reason, without a place.
  static Regex Parse(const std::string& pattern);
  // Each of the choices keeps its own flags.
  static Regex AnyOf(std::span<const Regex> choices);
  // Matches any of the plain words, ignoring case. With no words it matches nothing.
  static Regex AnyWord(std::span<const std::string> words);

  [[nodiscard]] const std::string& pattern() const;
  [[nodiscard]] size_t GroupCount() const;
  // Returns the runs of letters and digits that stand for themselves, in lower case.
  [[nodiscard]] std::set<std::string> LiteralWords() const;

  [[nodiscard]] bool IsFoundIn(std::string_view bytes) const;
  // Returns the groups of the first match, or none if there is no match. A group that takes no part
  // has an empty span.
  [[nodiscard]] std::vector<Span> GroupsIn(std::string_view bytes) const;

  // A session on the host with this one pattern. It has no filter if the pattern is too large for
  // one.
  [[nodiscard]] const scan::Session& session() const;
  [[nodiscard]] bool is_filtered() const;

 private:
  struct Forms;

  explicit Regex(std::string pattern);

  std::shared_ptr<Forms> forms_;
};

}  // namespace kiln::impl::secrets
