#include <algorithm>
#include <cstring>
#include <deque>
#include <random>

#include "cl/post/shared.h"
#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "post/engine.hpp"
#include "post/plan/programs.hpp"
#include "runtime/work/in_flight.hpp"

namespace kiln::impl::post {
namespace {

bool IsSealed(const Record& record, uint64_t position, uint64_t ticket) {
  uint64_t expected = position ^ ticket;
  for (const uint64_t word : record.hash) expected = std::rotl(expected, kSealRotation) + word;
  return record.seal == expected;
}

static_assert(sizeof(Key) == kKeyWords * sizeof(uint64_t));

constexpr uint64_t InputBytes(uint64_t labels) { return sizeof(Key) + (labels * sizeof(uint64_t)); }

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(const Context& context, const Plan& plan, std::shared_ptr<Scratch> scratch)
      : Engine(plan), backend_(scratch->Connect(context, plan)) {
    in_flight_.Connect(std::shared_ptr<Backend>(scratch, &backend_));
    in_flight_.Keep(own_);
    in_flight_.CountFrom([&context] { return context.ClientsWork(); });
    own_->scratch = std::move(scratch);
    try {
      Open(context, plan);
    } catch (const Hang& hang) {
      in_flight_.GiveUp(hang);
      throw;
    }
  }

  void Start(const Key& key, std::span<const uint64_t> positions) override {
    Slot& slot = own_->slots.at(started_ % kDepth);
    ++started_;
    const uint64_t padded = Padded(positions.size());
    std::memcpy(slot.input->bytes().data(), &key, sizeof key);
    std::fill(std::ranges::copy(positions, slot.positions()).out, slot.positions() + padded, 0);
    const uint64_t ticket = tickets_();

    in_flight_.Begin().Write(*own_->input, 0, slot.input->bytes().first(InputBytes(padded)));
    for (uint64_t first = 0; first < positions.size(); first += PassLabels()) {
      RunPass(static_cast<uint32_t>(first), std::min(PassLabels(), positions.size() - first),
              ticket);
    }
    backend_.Read(*own_->records, 0,
                  slot.records->bytes().first(positions.size() * sizeof(Record)));
    batches_.push_back({&slot, positions.size(), ticket, in_flight_.Submit()});
    in_flight_.set_patience(Patience());
  }

  // Skipped on CPUs: their scratch is host RAM, so a bad cell would corrupt the reference too.
  void TestMemory() override {
    if (is_cpu_shape()) return;
    Batch& batch = batches_.back();
    const auto pieces = static_cast<uint32_t>(plan().group_bytes() / 16);
    const uint32_t slice =
        static_cast<uint32_t>(DivideUp(pieces, plan().n / plan().steps_per_launch));
    in_flight_.Begin();
    ZeroCounter();
    // Each pass covers everything before the next begins, so that caches cannot answer.
    for (uint32_t pass = 0; pass < 3; ++pass) {
      for (uint32_t first = 0; first < pieces; first += slice) {
        LaunchOnScratch("test_memory", DivideUp(batch.count, plan().group_labels()),
                        {own_->counter.get(), static_cast<uint32_t>(batch.ticket), pass, first,
                         std::min(slice, pieces - first)});
      }
    }
    backend_.Read(*own_->counter, 0, batch.slot->bad_words->bytes());
    batch.tests_memory = true;
    batch.piece = in_flight_.Submit();
  }

  std::vector<Hash> Finish(const Control& control) override {
    const Batch& batch = batches_.front();
    in_flight_.WaitFor(batch.piece, control);
    if (batch.tests_memory &&
        *reinterpret_cast<const uint32_t*>(batch.slot->bad_words->bytes().data()) != 0) {
      Fail(KILN_ERROR_DEVICE, "its memory does not keep what is written to it");
    }
    const auto* records = reinterpret_cast<const Record*>(batch.slot->records->bytes().data());
    std::vector<Hash> hashes(batch.count);
    for (size_t i = 0; i < hashes.size(); ++i) {
      const uint64_t position = batch.slot->positions()[i];
      if (!IsSealed(records[i], position, batch.ticket)) {
        Fail(KILN_ERROR_DEVICE, "the output for position {} is stale, unwritten or damaged",
             position);
      }
      hashes[i] = std::bit_cast<Hash>(records[i].hash);
    }
    batches_.pop_front();
    return hashes;
  }

  void Abandon(const Control& control) override {
    for (; !batches_.empty(); batches_.pop_front()) {
      in_flight_.WaitFor(batches_.front().piece, control);
    }
  }

 private:
  static constexpr uint32_t kZero = 0;

  struct Slot {
    std::unique_ptr<StagingMemory> input;
    std::unique_ptr<StagingMemory> records;
    std::unique_ptr<StagingMemory> bad_words;

    [[nodiscard]] uint64_t* positions() const {
      return reinterpret_cast<uint64_t*>(input->bytes().data()) + kKeyWords;
    }
  };

  struct Batch {
    const Slot* slot;
    size_t count;
    uint64_t ticket;
    uint64_t piece;  // The last of its work, as InFlight numbers them.
    bool tests_memory = false;
  };

  // All that queued work uses.
  struct Resources {
    std::shared_ptr<Scratch> scratch;
    std::unique_ptr<Program> program;
    std::unique_ptr<DeviceMemory> input, state, records, counter;
    std::array<Slot, kDepth> slots;
  };

  void Open(const Context& context, const Plan& plan) {
    own_->program = backend_.Load(SpecOf(context.provider(), plan));
    FitGroups();

    in_flight_.Begin();
    const uint64_t capacity = Padded(max_batch() + plan.wave());
    own_->input = backend_.Allocate(InputBytes(capacity));
    own_->state = backend_.AllocateZeroed(Padded(PassLabels()) * kEntryBytes);
    own_->records = backend_.AllocateZeroed(capacity * sizeof(Record));
    own_->counter = backend_.Allocate(sizeof kZero);
    for (Slot& slot : own_->slots) {
      slot.input = backend_.AllocateStaging(InputBytes(capacity));
      slot.records = backend_.AllocateStaging(capacity * sizeof(Record));
      slot.bad_words = backend_.AllocateStaging(sizeof kZero);
    }
    const Planner planner(context.provider(), 0);
    const std::vector<uint64_t> sizes = planner.BufferSizes(plan);
    groups_per_buffer_ = planner.GroupsPerBuffer(plan);
    buffers_ = sizes.size();
    own_->scratch->Provide(sizes);
    in_flight_.WaitFor(in_flight_.Submit());
  }

  void FitGroups() {
    if (is_cpu_shape()) return;
    hash_group_size_ = std::min(plan().group_labels(), 64U);
    for (const auto& [kernel, limit] : own_->program->GroupLimits()) {
      if (kernel == "expand" || kernel == "finish") {
        hash_group_size_ =
            static_cast<uint32_t>(std::bit_floor(std::clamp<uint64_t>(limit, 1, hash_group_size_)));
      } else if (limit < plan().group_size) {
        throw GroupTooLarge(limit);
      }
    }
  }

  [[nodiscard]] double Patience() const {
    if (labels_per_second() == 0) return kUsualPatience;  // The first audit may include compiling.
    uint64_t labels = 0;
    for (const Batch& batch : batches_) labels += RoundUp(batch.count, plan().wave());
    return std::max(30.0, 20 * static_cast<double>(labels) / labels_per_second());
  }

  [[nodiscard]] bool is_cpu_shape() const { return plan().shape->kind == ShapeKind::kCpu; }

  [[nodiscard]] uint64_t HashGroupLabels() const {
    return uint64_t{hash_group_size_} * HashLanes(*plan().shape);
  }

  // Kernels have no bounds checks: every work-group gets whole labels to work on.
  [[nodiscard]] uint64_t Padded(uint64_t labels) const {
    return RoundUp(RoundUp(labels, plan().group_labels()), HashGroupLabels());
  }

  void Launch(const std::string& kernel, Grid grid, const std::vector<Argument>& arguments) {
    own_->program->Launch(kernel, grid, arguments, {});
  }

  void LaunchOnScratch(const std::string& kernel, uint64_t groups,
                       std::vector<Argument> arguments) {
    arguments.emplace_back(plan().group_bytes() / 16);
    arguments.emplace_back(groups_per_buffer_);
    for (size_t i = 0; i < buffers_; ++i) arguments.emplace_back(own_->scratch->buffer(i));
    const Grid grid{std::min<uint64_t>(groups, plan().groups), plan().group_size,
                    plan().local_bytes()};
    Launch(kernel, grid, arguments);
  }

  // GPU shapes take a batch wave by wave, so that an audit uses all of the state that work does.
  // CPU shapes take it whole, so that cores can share it out as they come free.
  [[nodiscard]] uint64_t PassLabels() const { return is_cpu_shape() ? max_batch() : plan().wave(); }

  void ZeroCounter() { backend_.Write(*own_->counter, 0, std::as_bytes(std::span(&kZero, 1))); }

  void RunPass(uint32_t first, uint64_t labels, uint64_t ticket) {
    const Plan& p = plan();
    const Grid hash_grid{Padded(labels) / HashGroupLabels(), hash_group_size_};
    const uint64_t groups = DivideUp(labels, p.group_labels());
    Launch("expand", hash_grid, {own_->input.get(), own_->state.get(), first});
    if (is_cpu_shape()) {
      ZeroCounter();
      LaunchOnScratch("romix", groups,
                      {own_->state.get(), own_->counter.get(), static_cast<uint32_t>(groups), p.n});
    } else {
      const std::string suffix = p.shape->lanes_per_label == 1 ? "_lane" : "_quad";
      const auto reciprocal = static_cast<uint32_t>(DivideUp(uint64_t{1} << 31, p.gap));
      for (const char* loop : {"fill", "lookup"}) {
        for (uint32_t step = 0; step < p.n; step += p.steps_per_launch) {
          LaunchOnScratch(loop + suffix, groups,
                          {own_->state.get(), p.n, p.gap, reciprocal, step, p.steps_per_launch});
        }
      }
    }
    Launch("finish", hash_grid,
           {own_->input.get(), own_->state.get(), first, own_->records.get(), ticket});
  }

  Backend& backend_;
  std::shared_ptr<Resources> own_ = std::make_shared<Resources>();
  uint32_t groups_per_buffer_ = 0;
  size_t buffers_ = 0;
  uint32_t hash_group_size_ = 1;
  size_t started_ = 0;
  std::deque<Batch> batches_;
  std::mt19937_64 tickets_{RandomSeed()};
  InFlight in_flight_;
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(const Context& context, const Plan& plan,
                                         std::shared_ptr<Scratch> scratch) {
  return std::make_unique<DeviceEngine>(context, plan, std::move(scratch));
}

}  // namespace kiln::impl::post
