#pragma once

#include <map>

#include "secrets/config/config.hpp"
#include "secrets/locate/matches.hpp"

namespace kiln::impl::secrets {

// A match, and the secret in it. The spans are offsets in the text.
struct Hit {
  Span located;  // As the regex found it.
  Span span;     // Without the newlines at its ends.
  Span secret;
  std::string match;  // The bytes of `span`.
  bool is_shadowed = false;

  [[nodiscard]] Span secret_in_match() const {
    return {.start = secret.start - span.start, .end = secret.end - span.start};
  }
};

// A rule's hits in a text, in order of their start.
//
// Matches do not overlap, so one of several lines can shadow others: gitleaks' rule for curl runs
// from one command on to the password of the next. gitleaks finds those others when their lines are
// committed alone. So the lines within such a match are searched again.
class Hits {
 public:
  // `wants` is asked about each match that is not shadowed, before any work goes into it.
  Hits(const Regex& regex, uint64_t secret_group, const Text& text, std::function<bool(Span)> wants)
      : text_(text), matches_(regex, text), secret_group_(secret_group), wants_(std::move(wants)) {}

  std::optional<Hit> Next();

 private:
  [[nodiscard]] Hit HitOf(uint64_t start, std::string_view bytes) const;
  // Returns the hits in a part of the text that start before `limit`.
  std::vector<Hit> HitsIn(Span part, uint64_t limit);
  void AddShadowed(const Hit& outer);

  Text text_;
  Matches matches_;
  uint64_t secret_group_;
  std::function<bool(Span)> wants_;
  std::multimap<uint64_t, Hit> shadowed_;  // By their start.
  std::vector<char> buffer_;
};

}  // namespace kiln::impl::secrets
