#include "secrets/search.hpp"

#include <algorithm>

namespace kiln::impl::secrets {

Search::Search(Detector& detector, Options options)
    : detector_(detector),
      options_(std::move(options)),
      workers_({.config = &detector.config(),
                .obeys_marker = options_.obeys_marker,
                .drops_generic = options_.drops_generic},
               [this](Workers::Results results) {
                 std::ranges::move(results.errors, std::back_inserter(tally_.errors));
                 for (Finding& finding : results.findings) options_.found(std::move(finding));
                 Tick();
               }) {}

Sifter Search::SifterFor(uint64_t bytes) {
  tally_.bytes += bytes;
  return {detector_.admission(), detector_.On(options_.context_for(bytes)), options_.most_rounds};
}

void Search::Add(Origin origin, std::string_view text) {
  constexpr size_t kMostTexts = 16'384;
  if (text.size() > kMostInMemory) {
    const auto fetch = [text](uint64_t offset, std::span<char> to) {
      text.copy(to.data(), to.size(), offset);
    };
    Add(origin, Text(fetch, text.size()));
    Finish();  // The caller may free the text.
    return;
  }
  if (batch_.bytes->size() + text.size() > kMostInMemory || batch_.starts.size() == kMostTexts) {
    StartSifting(std::launch::async);
  }
  batch_.starts.push_back(batch_.bytes->size());
  batch_.origins.push_back(std::move(origin));
  *batch_.bytes += text;
}

void Search::Add(const Origin& origin, const Text& text) {
  if (text.size() <= kMostInMemory) {
    std::vector<char> buffer;
    Add(origin, text.Read({.end = text.size()}, buffer));
    return;
  }
  StartSifting(std::launch::deferred);
  AwaitSifting();
  Locate(SifterFor(text.size()).Sift(origin, text, options_.tick));
}

void Search::StartSifting(std::launch how) {
  if (batch_.starts.empty()) return;
  std::optional<Sifted> last;
  if (sifting_.valid()) last = sifting_.get();
  const Sifter sifter = SifterFor(batch_.bytes->size());
  sifting_ =
      std::async(how, [sifter, batch = std::exchange(batch_, {})] { return sifter.Sift(batch); });
  if (last) Locate(std::move(*last));
  if (how == std::launch::async) batch_.bytes->reserve(kMostInMemory);
  Tick();
}

void Search::AwaitSifting() {
  if (sifting_.valid()) Locate(sifting_.get());
}

void Search::Locate(Sifted sifted) {
  if (sifted.too_deep != 0) tally_.gaps[Gap::kDeepEncoding] += sifted.too_deep;
  for (Document& document : sifted.documents) workers_.Add(std::move(document));
  workers_.Poll();
}

void Search::Finish() {
  StartSifting(std::launch::deferred);
  AwaitSifting();
  workers_.Finish();
}

}  // namespace kiln::impl::secrets
