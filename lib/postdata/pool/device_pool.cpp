#include "postdata/pool/device_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <map>
#include <set>
#include <thread>

#include "core/abi.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "post/family.hpp"

namespace kiln::impl::postdata {

// The threads and shared state of one Run.
class DevicePool::PoolRun {
 public:
  PoolRun(DevicePool& pool, const Selection& selection, post::Request prototype)
      : pool_(pool),
        selection_(selection),
        prototype_(std::move(prototype)),
        device_count_(pool.devices_.size()) {}

  ~PoolRun() {
    const std::scoped_lock lock(mutex_);
    stop_.Cancel();
    changed_.notify_all();
  }

  void Run(const Layout& layout, Progress* progress,
           const std::function<bool(const Chunk&)>& receive) {
    for (const std::shared_ptr<Context>& device : pool_.devices_) Employ(device);
    for (uint64_t offset = 0; offset < selection_.size();) {
      const uint64_t position = selection_.Positions(offset, 1).front();
      if (progress != nullptr && position < layout.total_labels()) {
        progress->SetFile(position / layout.labels_per_file());
      }
      const Computed computed = Await(offset, progress);
      if (!Deliver(layout, offset, computed, receive)) return;
      offset += computed.labels.size();
      const std::scoped_lock lock(mutex_);
      received_ = offset;
      changed_.notify_all();
    }
    if (progress != nullptr) progress->Report(selection_.size());
  }

 private:
  struct Assignment {
    uint64_t offset;
    uint64_t count;
  };

  struct Computed {
    // The labels are not zeroed, since the device would wait for that.
    explicit Computed(uint64_t count)
        : storage(std::make_unique_for_overwrite<Label[]>(count)), labels(storage.get(), count) {}

    std::unique_ptr<Label[]> storage;
    std::span<Label> labels;
    std::optional<post::Solution> solution;
  };

  // What one device's thread holds.
  struct Worker {
    post::Labeler& labeler;
    std::optional<Assignment> current{};
    std::optional<Assignment> upcoming{};  // The device may have started on it.
    uint64_t counted = 0;                  // The labels of `current` that computed_ includes.
    // The first chunks are small, so that labels reach the disk soon after the start.
    uint64_t waves = 4;
    post::Labeler::Readiness ready{};
  };

  void Employ(const std::shared_ptr<Context>& device) {
    workers_.emplace_back([this, device] { Work(*device); });
  }

  // This thread lists the positions, since a device would idle while its own thread did that.
  bool Deliver(const Layout& layout, uint64_t offset, const Computed& computed,
               const std::function<bool(const Chunk&)>& receive) const {
    const std::vector<uint64_t> positions = selection_.Positions(offset, computed.labels.size());
    for (size_t begin = 0, end = 0; begin < positions.size(); begin = end) {
      pool_.control_.ThrowIfCancelled();
      const uint64_t file = positions[begin] / layout.labels_per_file();
      const uint64_t limit = layout.FirstLabel(file + 1);
      while (end < positions.size() && positions[end] < limit) ++end;
      const Chunk chunk{.file = file,
                        .first = positions[begin] - layout.FirstLabel(file),
                        .positions = std::span(positions).subspan(begin, end - begin),
                        .labels = computed.labels.subspan(begin, end - begin),
                        .solution = computed.solution};
      if (!receive(chunk)) return false;
    }
    return true;
  }

  Computed Await(uint64_t offset, Progress* progress) {
    while (true) {
      std::unique_lock lock(mutex_);
      if (!finished_.contains(offset) && failures_.empty()) {
        changed_.wait_for(lock, std::chrono::milliseconds(50));
      }
      auto node = finished_.extract(offset);
      // Finished chunks go first, so that a failure or a cancellation loses the least.
      const auto failures = node ? decltype(failures_){} : std::exchange(failures_, {});
      // When chunks wait for the disk, it is the disk that sets the pace.
      const uint64_t done = node ? offset : computed_;
      lock.unlock();

      // The end is reported once it has been received.
      if (progress != nullptr && done < selection_.size()) progress->Report(done);
      if (node) return std::move(node.mapped());
      pool_.control_.ThrowIfCancelled();
      for (const auto& [device, failure] : failures) {
        if (const auto reserve = pool_.DropDevice(*device, failure)) Employ(reserve);
      }
    }
  }

  void Work(Context& device) {
    std::optional<Worker> worker;
    uint64_t delivered = 0;
    std::exception_ptr failure;
    try {
      worker.emplace(Worker{.labeler = device.State<post::Labeler>()});
      while (const std::optional<Assignment> assignment = TakeNext(*worker)) {
        Computed chunk = Compute(*worker, *assignment);
        const std::scoped_lock lock(mutex_);
        finished_.emplace(assignment->offset, std::move(chunk));
        delivered += std::exchange(worker->counted, 0);
        worker->current.reset();
        changed_.notify_all();
      }
    } catch (...) {
      failure = std::current_exception();
    }
    // The exception is handed over outside the handler, so that only one thread holds it at a time.
    if (failure) {
      const std::scoped_lock lock(mutex_);
      if (worker) Orphan(*worker);
      failures_.emplace_back(&device, std::move(failure));
      changed_.notify_all();
    }
    device.log()(KILN_LOG_DEBUG, "{} delivered {} labels", device.title(), delivered);
  }

  // Leaves a failed device's work to the others. They take from the back, so the earlier goes last.
  void Orphan(const Worker& worker) {
    computed_ -= worker.counted;
    total_rate_ -= worker.ready.labels_per_second;
    if (worker.upcoming) orphans_.push_back(*worker.upcoming);
    if (worker.current) orphans_.push_back(*worker.current);
  }

  // Waits for work and for room to hold it. Returns nothing at the end of the run.
  std::optional<Assignment> TakeNext(Worker& worker) {
    const post::Labeler::Readiness ready = worker.labeler.Prepare(prototype_.n, stop_);
    std::unique_lock lock(mutex_);
    total_rate_ += ready.labels_per_second - worker.ready.labels_per_second;
    worker.ready = ready;
    worker.current = std::exchange(worker.upcoming, std::nullopt);
    changed_.wait(lock, [&] {
      if (!worker.current) worker.current = TryClaim(worker);
      return worker.current || stop_.cancelled();
    });
    return stop_.cancelled() ? std::nullopt : worker.current;
  }

  [[nodiscard]] uint64_t WantedChunk(const Worker& worker) const {
    const post::Plan& plan = worker.ready.plan;
    const double rate = worker.ready.labels_per_second;
    const uint64_t wanted = std::min(worker.waves * plan.wave(), worker.ready.stretch_of_job);
    if (device_count_ == 1 || rate == 0) return wanted;
    // Chunks are received in order, so a slow device's long one would hold up the fast ones.
    constexpr double kLongestSeconds = 16;
    return std::min(wanted,
                    RoundUp(static_cast<uint64_t>(rate * kLongestSeconds) + 1, plan.wave()));
  }

  // Call it with the lock.
  std::optional<Assignment> TryClaim(Worker& worker) {
    if (!orphans_.empty()) {
      const Assignment orphan = orphans_.back();
      orphans_.pop_back();
      return orphan;
    }
    // Each other device may run this far ahead of a slow one: 128 MiB, or two of its chunks.
    const uint64_t wanted = WantedChunk(worker);
    const uint64_t lead = std::max(128 * kMiB / kLabelBytes, 2 * wanted);
    const uint64_t room = (3 * wanted) + ((device_count_ - 1) * lead);
    const uint64_t left = selection_.size() - next_;
    if (left == 0 || next_ - received_ >= room) return std::nullopt;

    uint64_t count = std::min(wanted, left);
    // Shrinking shares let unequal devices finish together.
    if (device_count_ > 1) {
      count = std::min(count, RoundUp(DivideUp(left, 2 * device_count_), worker.ready.plan.wave()));
    }
    if (pool_.max_chunk_ != 0) count = std::min(count, pool_.max_chunk_);
    const Assignment assignment{.offset = next_, .count = count};
    next_ += count;
    constexpr uint64_t kMoreThanAnyStretch = uint64_t{1} << 30;
    worker.waves = std::min(8 * worker.waves, kMoreThanAnyStretch);
    return assignment;
  }

  // How many of the labels that nobody has claimed are likely to fall to this device.
  uint64_t ShareOfRest(const Worker& worker) {
    const std::scoped_lock lock(mutex_);
    const double share = worker.ready.labels_per_second / (total_rate_ + 1);
    return static_cast<uint64_t>(share * static_cast<double>(selection_.size() - next_));
  }

  std::vector<uint64_t> ClaimUpcoming(Worker& worker, uint64_t most) {
    std::unique_lock lock(mutex_);
    if (!worker.upcoming) worker.upcoming = TryClaim(worker);
    lock.unlock();
    if (!worker.upcoming) return {};
    return selection_.Positions(worker.upcoming->offset, std::min(most, worker.upcoming->count));
  }

  Computed Compute(Worker& worker, const Assignment& assignment) {
    Computed chunk(assignment.count);
    post::Request request = prototype_;
    request.count = assignment.count;
    request.labels_to_follow = ShareOfRest(worker);
    request.positions = [&](uint64_t index, std::span<uint64_t> positions) {
      selection_.Fill(assignment.offset + index, positions);
    };
    request.labels = {reinterpret_cast<uint8_t*>(chunk.labels.data()), request.count * kLabelBytes};
    request.progress = [&](uint64_t done) {
      const std::scoped_lock lock(mutex_);
      computed_ += done - worker.counted;
      worker.counted = done;
      changed_.notify_all();
    };
    request.upcoming = [&](uint64_t most) { return ClaimUpcoming(worker, most); };
    post::Outcome outcome;
    worker.labeler.Compute(request, stop_, outcome);
    chunk.solution = outcome.solution;
    return chunk;
  }

  DevicePool& pool_;
  const Selection& selection_;
  const post::Request prototype_;
  const uint64_t device_count_;
  Control stop_{&pool_.control_};

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t next_ = 0;
  uint64_t received_ = 0;
  uint64_t computed_ = 0;
  double total_rate_ = 0;  // The labels a second of all devices together.
  std::map<uint64_t, Computed> finished_;
  std::vector<Assignment> orphans_;
  std::vector<std::pair<const Context*, std::exception_ptr>> failures_;

  std::vector<std::jthread> workers_;  // They come last, so that they are joined first.
};

DevicePool::DevicePool(const kiln_postdata_options& options)
    : listener_{options},
      twice_(post::MeansTwice(options.check)),
      max_chunk_(options.max_chunk),
      clients_control_(ControlOf(options.control)) {
  const auto add = [&](const Lineup& lineup) {
    std::ranges::copy(lineup.sharers(), std::back_inserter(devices_));
    std::ranges::copy(lineup.reserves(), std::back_inserter(reserves_));
  };
  if (options.context_count == 0) {
    kiln_context* made = nullptr;
    Check(kiln_context_create_by_name(nullptr, nullptr, &made));
    add(*std::unique_ptr<kiln_context>(made)->lineup);
  }
  std::set<const Lineup*> seen;
  for (uint64_t i = 0; i < options.context_count; ++i) {
    const kiln_context* handle = (&Required(options.contexts, "contexts"))[i];
    const Lineup& lineup = *Required(handle, "an entry of contexts").lineup;
    if (!seen.insert(&lineup).second) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "the context of {} is given twice", lineup.first().title());
    }
    add(lineup);
  }
}

void DevicePool::PrepareAll(uint32_t n) {
  std::vector<std::pair<std::shared_ptr<Context>, std::future<void>>> starts;
  starts.reserve(devices_.size());
  for (const std::shared_ptr<Context>& device : devices_) {
    starts.emplace_back(device, std::async(std::launch::async, [this, device, n] {
                          device->State<post::Labeler>().Prepare(n, control_);
                        }));
  }
  bool has_new_device = false;
  for (auto& [device, start] : starts) {
    try {
      start.get();
    } catch (...) {
      has_new_device = DropDevice(*device, std::current_exception()) != nullptr;
    }
  }
  if (has_new_device) PrepareAll(n);
}

void DevicePool::Run(const Parameters& parameters, const Selection& selection, post::Search search,
                     Progress* progress, const std::function<bool(const Chunk&)>& receive) {
  if (selection.size() == 0) return;
  const StayAwake awake;
  PrepareAll(parameters.n);
  post::Request prototype;
  prototype.key = parameters.key();
  prototype.n = parameters.n;
  prototype.label_bits = 8 * kLabelBytes;
  prototype.search = search;
  prototype.difficulty = parameters.layout.Difficulty();
  prototype.twice = twice_;
  prototype.all_or_nothing = true;
  PoolRun(*this, selection, prototype).Run(parameters.layout, progress, receive);
}

std::vector<Label> DevicePool::Labels(const Parameters& parameters, const Selection& selection) {
  std::vector<Label> labels;
  Run(parameters, selection, post::Search::kNone, nullptr, [&](const Chunk& chunk) {
    labels.insert(labels.end(), chunk.labels.begin(), chunk.labels.end());
    return true;
  });
  return labels;
}

std::shared_ptr<Context> DevicePool::DropDevice(const Context& device,
                                                const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Failure& cause) {
    if (!AnotherProviderMayWork(cause) || devices_.size() + reserves_.size() == 1) throw;
    std::erase_if(devices_, [&](const auto& other) { return other.get() == &device; });
    if (!devices_.empty()) {
      listener_.Notice("going on without a device: {}", cause.what());
      return nullptr;
    }
    devices_.push_back(reserves_.front());
    reserves_.erase(reserves_.begin());
    listener_.Notice("warning: {}", DescribeTakeover(cause, *devices_.front()));
    return devices_.front();
  }
}

}  // namespace kiln::impl::postdata
