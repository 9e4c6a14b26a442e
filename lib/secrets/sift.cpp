#include "secrets/sift.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::impl::secrets {
namespace {

// Takes a region's items from the front of a list that is in order of region.
template <typename Item>
std::span<const Item> TakeRegion(std::span<const Item>& list, uint64_t region) {
  const auto end =
      std::ranges::find_if(list, [&](const Item& item) { return item.region != region; });
  const std::span<const Item> taken(list.begin(), end);
  list = list.subspan(taken.size());
  return taken;
}

void KeepIfAdmitted(const Origin& origin, std::vector<Layer> layers, Sifted& sifted) {
  while (!layers.empty() && layers.back().rules.empty()) layers.pop_back();
  if (layers.empty()) return;
  sifted.documents.push_back(
      {.origin = std::make_shared<const Origin>(origin), .layers = std::move(layers)});
}

}  // namespace

bool Sifter::Extend(std::vector<Layer>& layers, const Origin& origin, Seen seen,
                    Sifted& sifted) const {
  layers.back().rules = admission_.Admit(origin, seen.matches);
  if (layers.size() > 1 || origin.is_path_judged)
    std::erase_if(layers.back().rules, [](const Rule* rule) { return !rule->regex; });
  const Layer& latest = layers.back();
  if (!latest.joins.empty()) {
    layers.push_back({.text = latest.joins.AppliedTo(latest.text),
                      .patches = latest.joins,
                      .round = latest.round,
                      .is_joined = true});
    return true;
  }
  const auto& [patches, joins] = seen.round;
  if (patches.empty()) return false;
  if (latest.round == most_rounds_) {
    ++sifted.too_deep;
    return false;
  }
  layers.push_back({.text = patches.AppliedTo(latest.text),
                    .patches = patches,
                    .round = latest.round + 1,
                    .joins = joins});
  return true;
}

Sifted Sifter::Sift(const Batch& batch) const {
  Sifted sifted;
  std::vector<std::vector<Layer>> layers(batch.starts.size());
  // Each round scans the texts that the round before has changed.
  std::shared_ptr<std::string> bytes = batch.bytes;
  std::vector<uint64_t> starts = batch.starts;
  std::vector<size_t> texts(starts.size());
  std::iota(texts.begin(), texts.end(), 0);
  while (!texts.empty()) {
    const std::vector<scan::Match> all_matches = sessions_.rules.Scan(*bytes, starts);
    std::vector<scan::Span> all_encoded;
    if (most_rounds_ != 0) all_encoded = FindEncoded(sessions_.encodings, *bytes, starts);
    std::span<const scan::Match> matches = all_matches;
    std::span<const scan::Span> encoded = all_encoded;

    starts.push_back(bytes->size());
    const Text whole(bytes);
    std::vector<size_t> changed;
    for (size_t region = 0; region < texts.size(); ++region) {
      const Text text = whole.Slice({.start = starts[region], .end = starts[region + 1]});
      Round round(text);
      for (const scan::Span& span : TakeRegion(encoded, region)) round.Add(span);
      std::vector<Layer>& own = layers[texts[region]];
      if (own.empty()) own.emplace_back();
      own.back().text = text;
      Seen seen{.matches = TakeRegion(matches, region), .round = std::move(round).Finish()};
      if (Extend(own, batch.origins[texts[region]], std::move(seen), sifted))
        changed.push_back(texts[region]);
    }

    texts = std::move(changed);
    starts.clear();
    uint64_t size = 0;
    for (const size_t text : texts) {
      starts.push_back(size);
      size += layers[text].back().text.size();
    }
    bytes = std::make_shared<std::string>(size, '\0');
    for (size_t region = 0; region < texts.size(); ++region) {
      const Text& decoded = layers[texts[region]].back().text;
      decoded.Copy(0, std::span(*bytes).subspan(starts[region], decoded.size()));
    }
  }
  for (size_t text = 0; text < layers.size(); ++text) {
    KeepIfAdmitted(batch.origins[text], std::move(layers[text]), sifted);
  }
  return sifted;
}

Sifted Sifter::Sift(const Origin& origin, Text text, const std::function<void()>& tick) const {
  Sifted sifted;
  std::vector<Layer> layers{{.text = std::move(text)}};
  std::vector<char> buffer;
  for (bool has_more = true; has_more;) {
    const Text latest = layers.back().text;
    Round round(latest);
    scan::Stream stream(sessions_.rules);
    scan::Finder finder(sessions_.encodings, [&](std::span<const scan::Span> spans) {
      for (const scan::Span& span : spans) round.Add(span);
    });
    for (uint64_t at = 0; at < latest.size(); at += kMostInMemory) {
      const std::string_view piece = latest.Read({.start = at, .end = at + kMostInMemory}, buffer);
      stream.Write(piece);
      if (most_rounds_ != 0) finder.Write(piece);
      tick();
    }
    finder.Finish();
    const std::vector<scan::Match> matches = stream.Finish();
    has_more = Extend(layers, origin, {matches, std::move(round).Finish()}, sifted);
  }
  KeepIfAdmitted(origin, std::move(layers), sifted);
  return sifted;
}

}  // namespace kiln::impl::secrets
