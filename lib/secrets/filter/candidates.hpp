#pragma once

#include "secrets/finding.hpp"
#include "secrets/locate/hits.hpp"

namespace kiln::impl::secrets {

// One rule in one layer of a document.
struct Scope {
  const Rule& rule;
  const Document& document;
  uint32_t depth;  // The layer's index.
  Policy policy;
};

// The matches in a scope, in order, without those that entropy, an allowlist or the marker rules
// out. The rule must apply to the document's path.
class Candidates {
 public:
  // A match that touches nothing which this layer has decoded is one of the layer before.
  enum class Which : uint8_t { kNewInLayer, kAll };

  Candidates(const Scope& scope, Which which);

  std::optional<Finding> Next();

 private:
  // Searches a line once for each regex, however many matches it has.
  class LineSearch {
   public:
    explicit LineSearch(const Text& text) : text_(text), finder_(text) {}

    Span Around(Span span) { return finder_.Around(span); }
    bool IsAround(Span span, const Regex& regex);

   private:
    Text text_;
    LineFinder finder_;
    Span searched_;
    std::map<const Regex*, bool> answers_;
  };

  [[nodiscard]] const Layer& layer() const { return scope_.document.layers[scope_.depth]; }
  [[nodiscard]] const Text& original() const { return scope_.document.layers.front().text; }

  std::optional<Finding> Examine(Hit hit);
  // Moves a finding's spans from its layer to the original text, and notes the encodings between.
  void Undecode(Finding& finding) const;
  // `first` is the offset whose line the finding is said to start on.
  void Place(Finding& finding, uint64_t first);

  Scope scope_;
  std::optional<Hits> hits_;
  bool has_given_path_ = false;
  LineSearch in_layer_;
  LineSearch in_original_;
  // A decoded or shadowed match may start before the last has ended.
  LineCounter starts_;
  LineCounter ends_;
  std::vector<char> buffer_;
};

}  // namespace kiln::impl::secrets
