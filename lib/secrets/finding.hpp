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
  Position end{};              // The end is just past the match.
  Span span{};                 // This covers the match.
  Span sensitive{};            // This covers the secret, and any words of the match after it.
  uint64_t secret_offset = 0;  // The secret starts here in the match.
  uint64_t surroundings = 0;   // A hash of the line near the match tells copies of a secret apart.
  float entropy = 0;
  uint32_t depth = 0;  // So many rounds of decoding came before the match.
  Encodings encodings = 0;
  bool is_shadowed = false;  // It starts within another match of its rule.
};

struct Finding : Facts {
  std::shared_ptr<const Origin> origin{};
  std::string match{};  // Newlines at its ends are trimmed.
  std::string secret{};
  std::string encoded{};  // The secret as the text has it, if it was decoded and that is short.

  // A rule without a regex finds a file, on line 1, with no match and no secret.
  [[nodiscard]] bool is_of_path() const { return !rule->regex; }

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
    if (depth != 0) tags.push_back("decode-depth:" + std::to_string(depth));
    return tags;
  }
};

// A text as it was given, or after some rounds of decoding.
struct Layer {
  Text text;
  Patches patches{};                 // These made it from the layer before.
  std::vector<const Rule*> rules{};  // The first stage has admitted these.
};

// A text with all its layers. The first is the text itself.
struct Document {
  std::shared_ptr<const Origin> origin;
  std::vector<Layer> layers;
};

// What turns matches into findings.
struct Policy {
  const Config* config;
  bool obeys_marker;  // A line that has gitleaks:allow gives no finding.
};

}  // namespace kiln::impl::secrets
