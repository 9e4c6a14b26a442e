#include "scan/compile/buckets.hpp"

namespace kiln::scan {
namespace {

// A hit costs about as much as checking this many members.
float CostOf(const Window& window, size_t members) {
  constexpr float kHit = 20;
  return Likelihood(window) * (kHit + static_cast<float>(members));
}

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
    own_[a] = CostOf(x.window, x.members.size());
    for (size_t b = 0; b < count; ++b) {
      const Bucket& y = buckets_[b];
      const bool possible = a != b && !x.members.empty() && !y.members.empty();
      const float price =
          possible
              ? CostOf(x.window | y.window, x.members.size() + y.members.size()) - own_[a] - own_[b]
              : kNever;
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

}  // namespace

// Starts with a bucket for each window, and keeps merging the pair that adds the least cost.
std::vector<Bucket> FillBuckets(std::span<const Window> windows, size_t count) {
  std::vector<Bucket> buckets;
  buckets.reserve(windows.size());
  for (uint32_t i = 0; i < windows.size(); ++i) buckets.push_back({windows[i], {i}});
  if (buckets.size() <= count) return buckets;

  Prices prices(buckets);
  for (size_t left = buckets.size(); left > count; --left) {
    const auto [kept, gone] = prices.Cheapest();
    buckets[kept].window = buckets[kept].window | buckets[gone].window;
    std::ranges::copy(buckets[gone].members, std::back_inserter(buckets[kept].members));
    buckets[gone].members.clear();
    prices.Update(gone, buckets.size());
    prices.Update(kept, buckets.size());
  }
  std::erase_if(buckets, [](const Bucket& bucket) { return bucket.members.empty(); });
  return buckets;
}

}  // namespace kiln::scan
