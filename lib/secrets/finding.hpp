#pragma once

#include "secrets/config/config.hpp"
#include "secrets/decode/patches.hpp"
#include "secrets/locate/lines.hpp"
#include "secrets/origin.hpp"

namespace kiln::impl::secrets {

// The part of a finding that can be copied as bytes. Places are in the text as it was given, so
// those of a decoded match cover its encoded form.
struct Facts {
  const Rule* rule = nullptr;
  Position start{};
  Position end{};    // The end is just past the match.
  Span span{};       // This covers the match.
  Span sensitive{};  // This covers the secret, and any words of the match after it.
  Span sensitive_in_match{};
  uint64_t surroundings = 0;  // A hash of the line near the match tells copies of a secret apart.
  float entropy = 0;
  uint32_t depth = 0;  // The index of its layer.
  uint32_t round = 0;  // So many rounds of decoding came before the match.
  Encodings encodings = 0;
  bool is_second_look = false;  // It is shadowed, or was found by joining wrapped lines.
};

struct Finding : Facts {
  std::shared_ptr<const Origin> origin{};
  std::string match{};  // Newlines at its ends are trimmed.
  std::string secret{};
  std::string file_digest{};  // Only the finding of a path has this.
  std::string encoded{};      // The secret as the text has it, if it was decoded and that is short.

  // A rule without a regex finds a file, on line 1, with no match and no secret.
  [[nodiscard]] bool is_of_path() const { return !rule->regex; }

  // Returns what tells this secret from others. That is more than `secret` where a rule's group is
  // only a prefix, as in key_(live|test)_\w+.
  [[nodiscard]] std::string credential() const {
    return is_of_path() ? file_digest : std::string(sensitive_in_match.In(match));
  }

  [[nodiscard]] std::vector<std::string> EncodingNames() const {
    std::vector<std::string> names;
    for (size_t bit = 0; bit < kEncodingNames.size(); ++bit) {
      if ((encodings >> bit & 1) != 0) names.emplace_back(kEncodingNames[bit]);
    }
    return names;
  }

  // Returns the rule's tags, and then gitleaks' for the decoding.
  [[nodiscard]] std::vector<std::string> Tags() const {
    std::vector<std::string> tags = rule->tags;
    for (const std::string& name : EncodingNames()) tags.push_back("decoded:" + name);
    if (depth != 0) tags.push_back("decode-depth:" + std::to_string(round));
    return tags;
  }
};

// A text as it was given, or after some rounds of decoding.
struct Layer {
  Text text;
  Patches patches{};                 // These made it from the layer before.
  std::vector<const Rule*> rules{};  // The first stage has admitted these.
  uint32_t round = 0;
  bool is_joined = false;  // Its patches only join the wrapped lines that the layer before decoded.
  Patches joins{};         // If there are any, they make the next layer.
};

// A text with all its layers. The first is the text itself.
struct Document {
  std::shared_ptr<const Origin> origin;
  std::vector<Layer> layers;
};

// What turns matches into findings.
struct Policy {
  const Config* config;
  bool obeys_marker;   // A line that has gitleaks:allow gives no finding.
  bool drops_generic;  // A generic rule yields to another whose secret on that line holds its own.
};

}  // namespace kiln::impl::secrets
