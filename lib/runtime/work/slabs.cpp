#include "runtime/work/slabs.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "runtime/devices/vendors.hpp"

namespace kiln::impl {

class Slabs::Slab : public std::enable_shared_from_this<Slab> {
 public:
  Slab(const std::shared_ptr<DeviceMemory>& memory, uint64_t size)
      : memory_(memory), size_(size), gaps_{{0, size}} {}

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool is_freed() const { return memory_.expired(); }

  // Takes the start of the first gap that is large enough.
  std::optional<Part> Take(uint64_t size) {
    std::shared_ptr<DeviceMemory> memory = memory_.lock();
    std::unique_lock lock(mutex_);
    const auto gap =
        std::ranges::find_if(gaps_, [&](auto g) { return g.second - g.first >= size; });
    if (!memory || gap == gaps_.end()) return std::nullopt;
    const auto [start, end] = *gap;
    if (start + size != end) gaps_[start + size] = end;
    gaps_.erase(gap);
    lock.unlock();
    const auto give_back = [slab = shared_from_this(), start = start, size](const void* /*self*/) {
      slab->GiveBack(start, start + size);
    };
    return Part{.slab = std::move(memory), .offset = start, .lease = {this, give_back}};
  }

 private:
  void GiveBack(uint64_t start, uint64_t end) {
    const std::scoped_lock lock(mutex_);
    if (const auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.upper_bound(start);
    const bool follows_gap = next != gaps_.begin() && std::prev(next)->second == start;
    gaps_[follows_gap ? std::prev(next)->first : start] = end;
  }

  std::weak_ptr<DeviceMemory> memory_;
  uint64_t size_;
  std::mutex mutex_;
  std::map<uint64_t, uint64_t> gaps_;  // From the start of each to its end.
};

std::optional<Slabs::Part> Slabs::Take(uint64_t size) {
  if (!context_.queue().backend().ProfitsFromSlabs() || size > LargestSlab() / 4)
    return std::nullopt;
  const uint64_t rounded = RoundUp(size, context_.provider().part_alignment);
  std::erase_if(slabs_, [](const auto& slab) { return slab->is_freed(); });
  for (const std::shared_ptr<Slab>& slab : slabs_) {
    std::optional<Part> part = slab->Take(rounded);
    if (!part) continue;
    context_.queue().ZeroAndWait(*part->slab, part->offset, rounded);
    return part;
  }
  return TakeFromNewSlab(rounded);
}

// This bounds the memory that is taken but not yet used.
uint64_t Slabs::LargestSlab() const {
  const Provider& provider = context_.provider();
  return std::min({provider.memory / 32, provider.max_allocation, VendorOf(provider).max_buffer});
}

// Slabs grow quickly, so that there are few. Buffers of one size fill one exactly.
std::optional<Slabs::Part> Slabs::TakeFromNewSlab(uint64_t size) {
  uint64_t total = 0;
  for (const std::shared_ptr<Slab>& slab : slabs_) total += slab->size();
  const uint64_t wanted = std::min(std::max({4 * kMiB, 4 * size, 2 * total}), LargestSlab());
  const uint64_t slab_size = std::max<uint64_t>(wanted / size, 1) * size;

  Queue& queue = context_.queue();
  // A failure of earlier work must not be taken for this slab's.
  if (queue.is_busy()) queue.Finish();
  try {
    const std::shared_ptr<DeviceMemory> memory = queue.AllocateZeroed(slab_size);
    return slabs_.emplace_back(std::make_shared<Slab>(memory, slab_size))->Take(size);
  } catch (const Failure& failure) {
    if (failure.status() != KILN_ERROR_OUT_OF_MEMORY) throw;
    return std::nullopt;  // The buffer alone may still fit.
  }
}

}  // namespace kiln::impl
