// How a redacted report knows a secret without holding it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::impl::secrets {

// Tells whether it is short enough, or enough like words, that trying candidates could find it.
bool IsGuessable(std::string_view secret);

// One report's salt.
class Salt {
 public:
  static Salt Random();
  // Returns the salt within one of HashOf's results, or nothing for any other text.
  static std::optional<Salt> In(std::string_view hash);

  // Returns "method:salt:hash". For a guessable secret, that takes Argon2id some 20 ms.
  [[nodiscard]] std::string HashOf(std::string_view secret) const;

  auto operator<=>(const Salt&) const = default;

 private:
  std::array<uint8_t, 16> bytes_{};
};

// Returns 16 hex digits that are the same in every report. Give it nothing guessable.
std::string DigestOf(std::string_view text);

}  // namespace kiln::impl::secrets
