#include "scan/compile/filter.hpp"

#include <limits>

#include "core/sizes.hpp"

namespace kiln::impl::scan {
namespace {

// A summary of some windows, from which to estimate what they would cost in one bucket.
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
      for (size_t t = 0; t < kTextKindCount; ++t) {
        // This assumes that their pairs are spread independently over all that the hull allows.
        const float overlap = a.pairs[place][t] / possible[place][t];
        both.pairs[place][t] += b.pairs[place][t] * (1 - overlap);
      }
    }
    return both;
  }

  [[nodiscard]] float Cost() const {
    std::array by_parity{kCertain, kCertain};
    for (size_t place = 0; place < kPlaces; ++place) {
      for (size_t t = 0; t < kTextKindCount; ++t) by_parity[place % 2][t] *= pairs[place][t];
    }
    // A hit costs about as much as checking this many triggers in its slot.
    constexpr float kHit = 8;
    // The high bits of bytes vary little in text, so they hardly spread triggers over slots.
    const int telling_bits = std::popcount(key_mask & 0x0f0f0f0f0f0f0f0f);
    const float checks = count / static_cast<float>(uint64_t{1} << telling_bits);
    return (Blend(by_parity[0]) + Blend(by_parity[1])) * (kHit + checks);
  }

  [[nodiscard]] std::array<Shares, kPlaces> PairsOfHull() const {
    std::array<Shares, kPlaces> shares{};
    Shares before = kCertain;
    for (size_t place = 0; place < kPlaces; ++place) {
      const Shares own = SharesOf(hull[place + 1]);
      for (size_t t = 0; t < kTextKindCount; ++t) shares[place][t] = before[t] * own[t];
      before = own;
    }
    return shares;
  }

  std::array<Codes, kPlaces + 1> hull;  // The union of the windows.
  uint64_t key_mask;
  float count = 1;
  std::array<Shares, kPlaces> pairs{};  // At each place, the share of byte pairs that pass.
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

  // Prices bucket `a`, which has changed, against the first `count` buckets.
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

// Keeps merging the pair that adds the least cost. The filter cannot tell a bucket's windows apart,
// so it also passes mixtures of them, and this keeps those rare.
void MergeDown(std::vector<Bucket>& buckets, size_t most) {
  if (buckets.size() <= most) return;
  Prices prices(buckets);
  for (size_t left = buckets.size(); left > most; --left) {
    const auto [kept, gone] = prices.Cheapest();
    buckets[kept].mixture = buckets[kept].mixture | buckets[gone].mixture;
    std::ranges::copy(buckets[gone].members, std::back_inserter(buckets[kept].members));
    buckets[gone].members.clear();
    prices.Update(gone, buckets.size());
    prices.Update(kept, buckets.size());
  }
  std::erase_if(buckets, [](const Bucket& bucket) { return bucket.members.empty(); });
}

std::vector<uint32_t> BucketOfEach(std::span<const Bucket> buckets, size_t windows) {
  std::vector<uint32_t> chosen(windows);
  for (uint32_t bucket = 0; bucket < buckets.size(); ++bucket) {
    for (const uint32_t member : buckets[bucket].members) chosen[member] = bucket;
  }
  return chosen;
}

std::vector<Entry> EntriesOf(std::span<const Outline> windows, std::span<const uint32_t> buckets) {
  // For each bucket, place and code there, the codes that may come before it.
  std::vector<std::array<std::array<Codes, kCodes>, kPlaces>> allowed(kBuckets);
  for (size_t i = 0; i < windows.size(); ++i) {
    for (size_t place = 0; place < kPlaces; ++place) {
      ForEachCode(windows[i].codes[place + 1], [&](uint32_t second) {
        allowed[buckets[i]][place][second] |= windows[i].codes[place];
      });
    }
  }
  Entry rejects_all{};
  rejects_all.words.fill(~uint64_t{0});
  std::vector entries(kCodePairs, rejects_all);
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    for (size_t place = 0; place < kPlaces; ++place) {
      const uint64_t bit = uint64_t{1} << ((8 * (kPlaces - 1 - place)) + (bucket % 8));
      for (size_t second = 0; second < kCodes; ++second) {
        ForEachCode(allowed[bucket][place][second], [&](uint32_t first) {
          entries[first + (kCodes * second)].words[bucket / 8] &= ~bit;
        });
      }
    }
  }
  return entries;
}

std::vector<uint32_t> CoarseTable(std::span<const Entry> entries, std::span<const Bucket> buckets,
                                  std::span<const uint32_t> groups) {
  std::vector coarse(kCodePairs, ~0U);
  for (size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    const uint32_t group = groups[buckets[bucket].members.front()];
    for (size_t pair = 0; pair < kCodePairs; ++pair) {
      const uint64_t allowed = ~entries[pair].words[bucket / 8] >> (bucket % 8);
      for (size_t k = 0; k < 4; ++k) {
        coarse[pair] &= ~static_cast<uint32_t>((allowed >> (16 * k) & 1) << ((8 * k) + group));
      }
    }
  }
  return coarse;
}

// Appends the triggers in order of their slots.
void FillSlots(std::vector<Trigger> triggers, std::span<const Outline> windows,
               std::span<const uint32_t> buckets, FilterTables& tables) {
  Filter& filter = tables.header;
  std::ranges::fill(filter.key_masks, ~uint64_t{0});
  for (size_t i = 0; i < triggers.size(); ++i) {
    triggers[i].mask = windows[i].mask;
    triggers[i].value = windows[i].value;
    filter.key_masks[buckets[i]] &= windows[i].mask;
  }
  // Most slots stay empty, so that most false hits end there.
  const size_t slot_count = 8 * std::bit_ceil(triggers.size());
  filter.slot_shift = 64 - static_cast<uint32_t>(std::countr_zero(slot_count));
  const auto slot_of = [&](size_t i) {
    return SLOT_OF(triggers[i].value & filter.key_masks[buckets[i]], buckets[i], filter.slot_shift);
  };
  // Each slot is filled from its end.
  tables.slots.resize(slot_count + 1);
  tables.slots.front() = static_cast<uint32_t>(tables.triggers.size());
  for (size_t i = 0; i < triggers.size(); ++i) ++tables.slots[slot_of(i)];
  std::partial_sum(tables.slots.begin(), tables.slots.end(), tables.slots.begin());
  tables.triggers.resize(tables.slots.back());
  for (size_t i = 0; i < triggers.size(); ++i) {
    const uint32_t index = --tables.slots[slot_of(i)];
    tables.triggers[index] = triggers[i];
  }
}

}  // namespace

Outline::Outline(const Window& window) {
  codes.front() = kAnyCode;
  for (size_t place = 0; place < kPlaces; ++place) {
    codes[place + 1] = CodesOf(window[place]);
    run_bytes = run_bytes & window[place];
    if (window[place] == kAnyByte) {
      lows[place] = highs[place] = 0xffff;
      continue;
    }
    uint64_t always = 0xff;
    uint64_t ever = 0;
    window[place].ForEach([&](uint32_t byte) {
      always &= byte;
      ever |= byte;
      lows[place] |= static_cast<uint16_t>(1U << (byte % 16));
      highs[place] |= static_cast<uint16_t>(1U << (byte / 16));
    });
    mask |= (0xff ^ always ^ ever) << (8 * place);
    value |= always << (8 * place);
  }
}

FilterTables BuildFilter(const Triggers& triggers, Encoding encoding) {
  FilterTables tables;
  tables.header.first_checked = encoding == Encoding::kUtf8 ? 0x80 : 0x100;
  tables.header.start_triggers = static_cast<uint32_t>(triggers.at_start.size());
  tables.header.end_triggers = static_cast<uint32_t>(triggers.at_end.size());
  tables.triggers = triggers.at_start;
  tables.triggers.insert(tables.triggers.end(), triggers.at_end.begin(), triggers.at_end.end());

  Symbols run_bytes;
  for (const Outline& window : triggers.windows) run_bytes |= window.run_bytes;
  std::copy_n(run_bytes.words.begin(), 4, tables.header.run_bytes);

  const std::span windows = triggers.windows;
  std::vector<Bucket> buckets = FirstBuckets(windows);
  MergeDown(buckets, kBuckets);
  const std::vector<uint32_t> bucket_of = BucketOfEach(buckets, windows.size());
  tables.entries = EntriesOf(windows, bucket_of);
  FillSlots(triggers.in_text, windows, bucket_of, tables);

  std::vector<Bucket> groups = buckets;
  MergeDown(groups, kGroups);
  const std::vector<uint32_t> group_of = BucketOfEach(groups, windows.size());
  tables.coarse = CoarseTable(tables.entries, buckets, group_of);
  tables.header.sieve = BuildSieve(windows, group_of);
  return tables;
}

}  // namespace kiln::impl::scan
