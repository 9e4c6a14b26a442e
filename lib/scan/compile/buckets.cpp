#include "scan/compile/buckets.hpp"

#include "core/sizes.hpp"
#include "scan/compile/textures.hpp"

namespace kiln::impl::scan {
namespace {

// Enough of some windows to estimate what they cost in one bucket.
struct Mixture {
  explicit Mixture(const Outline& window) : hull(window.codes), key_mask(window.mask) {
    pairs = PairsOfHull();
  }

  friend Mixture operator|(const Mixture& a, const Mixture& b) {
    Mixture both = a;
    for (size_t i = 0; i < a.hull.size(); ++i) both.hull[i] |= b.hull[i];
    both.key_mask &= b.key_mask;
    both.count += b.count;
    const std::array<Shares, kPlaces> possible = both.PairsOfHull();
    for (size_t place = 0; place < kPlaces; ++place) {
      for (size_t t = 0; t < kTextureCount; ++t) {
        // As if their pairs were spread independently over all that the hull allows.
        const float overlap = a.pairs[place][t] / possible[place][t];
        both.pairs[place][t] += b.pairs[place][t] * (1 - overlap);
      }
    }
    return both;
  }

  [[nodiscard]] float Cost() const {
    std::array by_parity{kCertain, kCertain};
    for (size_t place = 0; place < kPlaces; ++place) {
      for (size_t t = 0; t < kTextureCount; ++t) by_parity[place % 2][t] *= pairs[place][t];
    }
    // A hit costs about as much as checking this many triggers in its slot.
    constexpr float kHit = 8;
    // The high bits of text say little.
    const int telling_bits = std::popcount(key_mask & 0x0f0f0f0f0f0f0f0f);
    const float checks = count / static_cast<float>(uint64_t{1} << telling_bits);
    return (Blend(by_parity[0]) + Blend(by_parity[1])) * (kHit + checks);
  }

  [[nodiscard]] std::array<Shares, kPlaces> PairsOfHull() const {
    std::array<Shares, kPlaces> shares{};
    Shares before = kCertain;
    for (size_t place = 0; place < kPlaces; ++place) {
      const Shares own = SharesOf(hull[place + 1]);
      for (size_t t = 0; t < kTextureCount; ++t) shares[place][t] = before[t] * own[t];
      before = own;
    }
    return shares;
  }

  std::array<Codes, kPlaces + 1> hull;  // Their union.
  uint64_t key_mask;
  float count = 1;
  std::array<Shares, kPlaces> pairs{};  // The shares of those that they allow to end at each place.
};

struct Bucket {
  Mixture mixture;
  std::vector<uint32_t> members;  // Indexes of the windows.
};

// The cost that merging each pair would add, with the cheapest partner of each bucket at hand.
class Prices {
 public:
  explicit Prices(std::span<const Bucket> buckets)
      : buckets_(buckets),
        own_(buckets.size()),
        added_(buckets.size(), std::vector(buckets.size(), kNever)),
        partners_(buckets.size()) {
    for (size_t a = 0; a < buckets.size(); ++a) Update(a, a);
  }

  [[nodiscard]] std::pair<size_t, size_t> Cheapest() const {
    size_t best = 0;
    for (size_t a = 1; a < partners_.size(); ++a) {
      if (added_[a][partners_[a]] < added_[best][partners_[best]]) best = a;
    }
    return {best, partners_[best]};
  }

  // After a change to bucket `a`: prices it against the first `count`.
  void Update(size_t a, size_t count) {
    const Bucket& x = buckets_[a];
    own_[a] = x.mixture.Cost();
    for (size_t b = 0; b < count; ++b) {
      const Bucket& y = buckets_[b];
      const bool possible = a != b && !x.members.empty() && !y.members.empty();
      const float price = possible ? (x.mixture | y.mixture).Cost() - own_[a] - own_[b] : kNever;
      const bool worse = price > added_[a][b];
      added_[a][b] = added_[b][a] = price;
      if (partners_[b] == a && worse) FindPartner(b);
      if (price < added_[b][partners_[b]]) partners_[b] = a;
    }
    FindPartner(a);
  }

 private:
  static constexpr float kNever = std::numeric_limits<float>::infinity();

  void FindPartner(size_t a) {
    partners_[a] = static_cast<size_t>(std::ranges::min_element(added_[a]) - added_[a].begin());
  }

  std::span<const Bucket> buckets_;
  std::vector<float> own_;
  std::vector<std::vector<float>> added_;
  std::vector<size_t> partners_;
};

// Merging takes quadratic time, so it starts from a bounded number of buckets: the likeliest
// windows alone, and the others in runs of similar ones.
std::vector<Bucket> FirstBuckets(std::span<const Outline> windows) {
  constexpr size_t kAlone = 128;
  constexpr size_t kRuns = 128;
  std::vector<float> costs;
  // Similar windows start with as many plain letters, and with the same ones.
  std::vector<std::pair<ptrdiff_t, uint64_t>> keys;
  for (const Outline& window : windows) {
    costs.push_back(Mixture(window).Cost());
    const std::span places = std::span(window.codes).subspan(1);
    const auto wide = std::ranges::find_if(places, [](Codes c) { return std::popcount(c) > 2; });
    uint64_t spelling = 0;
    for (const Codes codes : places) spelling = (kCodes * spelling) + std::countr_zero(codes);
    keys.emplace_back(wide - places.begin(), spelling);
  }
  std::vector<uint32_t> order(windows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return costs[i]; });
  const std::span rest = std::span(order).subspan(std::min(kAlone, order.size()));
  std::ranges::stable_sort(rest, {}, [&](uint32_t i) { return keys[i]; });

  std::vector<Bucket> buckets;
  for (const uint32_t i : order) {
    const bool joins = buckets.size() > kAlone &&
                       buckets.back().members.size() < DivideUp(rest.size(), kRuns) &&
                       keys[buckets.back().members.front()].first == keys[i].first;
    if (joins) {
      buckets.back().mixture = buckets.back().mixture | Mixture(windows[i]);
      buckets.back().members.push_back(i);
    } else {
      buckets.push_back({Mixture(windows[i]), {i}});
    }
  }
  return buckets;
}

// Keeps merging the pair that adds the least cost.
void MergeDown(std::vector<Bucket>& buckets) {
  Prices prices(buckets);
  for (size_t left = buckets.size(); left > kBuckets; --left) {
    const auto [kept, gone] = prices.Cheapest();
    buckets[kept].mixture = buckets[kept].mixture | buckets[gone].mixture;
    std::ranges::copy(buckets[gone].members, std::back_inserter(buckets[kept].members));
    buckets[gone].members.clear();
    prices.Update(gone, buckets.size());
    prices.Update(kept, buckets.size());
  }
  std::erase_if(buckets, [](const Bucket& bucket) { return bucket.members.empty(); });
}

}  // namespace

Outline::Outline(const Window& window) {
  codes.front() = kAnyCode;
  for (size_t place = 0; place < kPlaces; ++place) {
    codes[place + 1] = CodesOf(window[place]);
    run_bytes = run_bytes & window[place];
    if (window[place] == kAnyByte) continue;
    uint64_t always = 0xff;
    uint64_t ever = 0;
    window[place].ForEach([&](uint32_t byte) {
      always &= byte;
      ever |= byte;
    });
    mask |= (0xff ^ always ^ ever) << (8 * place);
    value |= always << (8 * place);
  }
}

std::vector<uint32_t> ChooseBuckets(std::span<const Outline> windows) {
  std::vector<Bucket> buckets = FirstBuckets(windows);
  if (buckets.size() > kBuckets) MergeDown(buckets);
  std::vector<uint32_t> chosen(windows.size());
  for (uint32_t bucket = 0; bucket < buckets.size(); ++bucket) {
    for (const uint32_t member : buckets[bucket].members) chosen[member] = bucket;
  }
  return chosen;
}

}  // namespace kiln::impl::scan
