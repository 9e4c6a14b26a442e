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

namespace kiln::post {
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
  DeviceEngine(const Context& context, const Plan& plan)
      : Engine(plan),
        backend_(context.Connect(plan.shape->kind == ShapeKind::kCuda ? Api::kCuda : Api::kOpenCl)),
        program_(Load(SpecOf(context.provider(), plan))),
        groups_per_buffer_(Planner(context.provider(), 0).GroupsPerBuffer(plan)),
        hash_group_size_(is_cpu_shape() ? 1 : std::min(plan.group_labels(), 64U)) {
    const uint64_t capacity = Padded(max_batch());
    input_ = backend_->Allocate(InputBytes(capacity));
    state_ = backend_->Allocate(Padded(PassLabels()) * kEntryBytes);
    records_ = backend_->Allocate(capacity * sizeof(Record));
    counter_ = backend_->Allocate(sizeof kZero);
    for (Slot& slot : slots_) {
      slot.input = backend_->AllocateStaging(InputBytes(capacity));
      slot.records = backend_->AllocateStaging(capacity * sizeof(Record));
      slot.bad_words = backend_->AllocateStaging(sizeof kZero);
    }
    for (uint32_t first = 0; first < plan.groups; first += groups_per_buffer_) {
      const uint32_t groups = std::min(groups_per_buffer_, plan.groups - first);
      scratch_.push_back(backend_->Allocate(groups * plan.group_bytes()));
    }
  }

  ~DeviceEngine() override {
    // Draining would spin a core on some drivers, so wait first.
    try {
      if (!in_flight_.empty()) in_flight_.back().done->Wait();
    } catch (const std::exception&) {
      in_flight_.clear();
    }
    backend_->Drain();
  }

  void Start(const Key& key, std::span<const uint64_t> positions) override {
    Slot& slot = slots_.at(started_ % kDepth);
    ++started_;
    const uint64_t padded = Padded(positions.size());
    std::memcpy(slot.input->data(), &key, sizeof key);
    std::fill(std::ranges::copy(positions, slot.positions()).out, slot.positions() + padded, 0);
    const uint64_t ticket = tickets_();

    backend_->Write(*input_, 0, {static_cast<std::byte*>(slot.input->data()), InputBytes(padded)});
    for (uint64_t first = 0; first < positions.size(); first += PassLabels()) {
      RunPass(static_cast<uint32_t>(first), std::min(PassLabels(), positions.size() - first),
              ticket);
    }
    backend_->Read(
        *records_, 0,
        {static_cast<std::byte*>(slot.records->data()), positions.size() * sizeof(Record)});
    in_flight_.push_back({&slot, positions.size(), ticket, backend_->Mark()});
  }

  // Skipped on CPUs: their scratch is host RAM, so a bad cell would corrupt the reference too.
  void TestMemory() override {
    if (is_cpu_shape()) return;
    Batch& batch = in_flight_.back();
    const auto pieces = static_cast<uint32_t>(plan().group_bytes() / 16);
    const uint32_t slice = pieces / (plan().n / plan().steps_per_launch);
    ZeroCounter();
    // Each pass covers everything before the next begins, so that caches cannot answer.
    for (uint32_t pass = 0; pass < 3; ++pass) {
      for (uint32_t first = 0; first < pieces; first += slice) {
        LaunchOnScratch("test_memory", DivideUp(batch.count, plan().group_labels()),
                        {counter_.get(), static_cast<uint32_t>(batch.ticket), pass, first, slice});
      }
    }
    backend_->Read(*counter_, 0,
                   {static_cast<std::byte*>(batch.slot->bad_words->data()), sizeof kZero});
    batch.tests_memory = true;
    batch.done = backend_->Mark();
  }

  std::vector<Hash> Finish(const Control& control) override {
    const Batch& batch = in_flight_.front();
    batch.done->WaitOrCancel(control);
    if (batch.tests_memory && *static_cast<const uint32_t*>(batch.slot->bad_words->data()) != 0) {
      Fail(KILN_ERROR_DEVICE, "its memory does not keep what is written to it");
    }
    const auto* records = static_cast<const Record*>(batch.slot->records->data());
    std::vector<Hash> hashes(batch.count);
    for (size_t i = 0; i < hashes.size(); ++i) {
      const uint64_t position = batch.slot->positions()[i];
      if (!IsSealed(records[i], position, batch.ticket)) {
        Fail(KILN_ERROR_DEVICE, "the output for position {} is stale, unwritten or damaged",
             position);
      }
      hashes[i] = std::bit_cast<Hash>(records[i].hash);
    }
    in_flight_.pop_front();
    return hashes;
  }

  void Abandon(const Control& control) override {
    for (; !in_flight_.empty(); in_flight_.pop_front()) {
      in_flight_.front().done->WaitOrCancel(control);
    }
  }

 private:
  static constexpr uint32_t kZero = 0;

  struct Slot {
    std::unique_ptr<StagingMemory> input;
    std::unique_ptr<StagingMemory> records;
    std::unique_ptr<StagingMemory> bad_words;

    [[nodiscard]] uint64_t* positions() const {
      return static_cast<uint64_t*>(input->data()) + kKeyWords;
    }
  };

  struct Batch {
    const Slot* slot;
    size_t count;
    uint64_t ticket;
    std::unique_ptr<Fence> done;
    bool tests_memory = false;
  };

  std::unique_ptr<Program> Load(const ProgramSpec& spec) {
    return backend_->Load(spec.source, spec.options);
  }

  [[nodiscard]] bool is_cpu_shape() const { return plan().shape->kind == ShapeKind::kCpu; }

  [[nodiscard]] uint64_t HashGroupLabels() const {
    return uint64_t{hash_group_size_} * HashLanes(*plan().shape);
  }

  // Kernels have no bounds checks: every work-group gets whole labels to work on.
  [[nodiscard]] uint64_t Padded(uint64_t labels) const {
    return RoundUp(RoundUp(labels, plan().group_labels()), HashGroupLabels());
  }

  void LaunchOnScratch(const std::string& kernel, uint64_t groups,
                       std::vector<Argument> arguments) {
    arguments.emplace_back(plan().group_bytes() / 16);
    arguments.emplace_back(groups_per_buffer_);
    for (size_t i = 0; i < Planner::BufferSlots(*plan().shape); ++i) {
      arguments.emplace_back(i < scratch_.size() ? scratch_[i].get() : nullptr);
    }
    const Grid grid{std::min<uint64_t>(groups, plan().groups), plan().group_size,
                    plan().local_bytes()};
    program_->Launch(kernel, grid, arguments);
  }

  // GPU shapes take a batch wave by wave, so that an audit uses all of the state that work does.
  // CPU shapes take it whole, so that cores can share it out as they come free.
  [[nodiscard]] uint64_t PassLabels() const { return is_cpu_shape() ? max_batch() : plan().wave(); }

  void ZeroCounter() { backend_->Write(*counter_, 0, std::as_bytes(std::span(&kZero, 1))); }

  void RunPass(uint32_t first, uint64_t labels, uint64_t ticket) {
    const Plan& p = plan();
    const Grid hash_grid{Padded(labels) / HashGroupLabels(), hash_group_size_};
    const uint64_t groups = DivideUp(labels, p.group_labels());
    program_->Launch("expand", hash_grid, std::vector<Argument>{input_.get(), state_.get(), first});
    if (is_cpu_shape()) {
      ZeroCounter();
      LaunchOnScratch("romix", groups,
                      {state_.get(), counter_.get(), static_cast<uint32_t>(groups), p.n});
    } else {
      const std::string suffix = p.shape->lanes_per_label == 1 ? "_lane" : "_quad";
      for (const char* loop : {"fill", "lookup"}) {
        for (uint32_t step = 0; step < p.n; step += p.steps_per_launch) {
          LaunchOnScratch(loop + suffix, groups,
                          {state_.get(), p.n, p.gap_log2, step, p.steps_per_launch});
        }
      }
    }
    program_->Launch(
        "finish", hash_grid,
        std::vector<Argument>{input_.get(), state_.get(), first, records_.get(), ticket});
  }

  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Program> program_;
  uint32_t groups_per_buffer_;
  uint32_t hash_group_size_;
  std::unique_ptr<DeviceMemory> input_;
  std::unique_ptr<DeviceMemory> state_;
  std::unique_ptr<DeviceMemory> records_;
  std::unique_ptr<DeviceMemory> counter_;
  std::vector<std::unique_ptr<DeviceMemory>> scratch_;
  std::array<Slot, kDepth> slots_;
  size_t started_ = 0;
  std::deque<Batch> in_flight_;
  std::mt19937_64 tickets_{RandomSeed()};
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(const Context& context, const Plan& plan) {
  return std::make_unique<DeviceEngine>(context, plan);
}

}  // namespace kiln::post
