// The device's stage: it admits rules for each text, finds what may be encoded, and does the same
// again for the decoded text.
#pragma once

#include "secrets/decode/round.hpp"
#include "secrets/detector.hpp"
#include "secrets/finding.hpp"

namespace kiln::impl::secrets {

// Texts that lie one after another in memory.
struct Batch {
  std::shared_ptr<std::string> bytes = std::make_shared<std::string>();
  std::vector<uint64_t> starts;
  std::vector<Origin> origins;
};

struct Sifted {
  std::vector<Document> documents;  // Only those for which some rule is admitted, in order.
  uint64_t too_deep = 0;            // So many texts were still encoded after the last round.
};

class Sifter {
 public:
  Sifter(const Admission& admission, Detector::Sessions sessions, uint32_t most_rounds)
      : admission_(admission), sessions_(std::move(sessions)), most_rounds_(most_rounds) {}

  [[nodiscard]] Sifted Sift(const Batch& batch) const;
  // Streams a text of any length, and calls `tick` between its pieces.
  [[nodiscard]] Sifted Sift(const Origin& origin, Text text,
                            const std::function<void()>& tick) const;

 private:
  // What the device has found in a text's latest layer.
  struct Seen {
    std::span<const scan::Match> matches;
    Round::Result round;
  };

  // Adds the admitted rules to the latest layer, and a next layer if there is one.
  bool Extend(std::vector<Layer>& layers, const Origin& origin, Seen seen, Sifted& sifted) const;

  const Admission& admission_;
  Detector::Sessions sessions_;
  uint32_t most_rounds_;
};

}  // namespace kiln::impl::secrets
