#include <algorithm>
#include <deque>
#include <random>

#include "cl/post/shared.h"
#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "post/engine.hpp"
#include "runtime/programs/choice.hpp"

namespace kiln::impl::post {
namespace {

bool IsSealed(const Record& record, uint64_t position, uint64_t ticket) {
  uint64_t expected = position ^ ticket;
  for (const uint64_t word : record.hash) expected = std::rotl(expected, kSealRotation) + word;
  return record.seal == expected;
}

static_assert(sizeof(Key) == kKeyWords * sizeof(uint64_t));

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(const Context& context, const Plan& plan, const std::shared_ptr<Scratch>& scratch)
      : Engine(plan), scratch_(*scratch), in_flight_([&context, scratch, plan] {
          return std::shared_ptr<Backend>(scratch, &scratch->Connect(context, plan));
        }) {
    in_flight_.CountFrom([&context] { return context.ClientsWork(); });
    try {
      Open(context);
    } catch (const Hang& hang) {
      // Making memory waits for the device too, which InFlight cannot see.
      in_flight_.GiveUp(hang);
      throw;
    }
  }

  void Start(const Key& key, std::span<const uint64_t> positions) override {
    Batch batch{.positions = {positions.begin(), positions.end()}, .ticket = tickets_()};
    std::vector<uint64_t> input(kKeyWords + Padded(positions.size()));
    std::ranges::copy(std::bit_cast<std::array<uint64_t, kKeyWords>>(key), input.begin());
    std::ranges::copy(positions, input.begin() + kKeyWords);
    scratch_.staging().Write(in_flight_, *input_, std::as_bytes(std::span(input)));
    for (uint64_t first = 0; first < positions.size(); first += PassLabels()) {
      RunPass(static_cast<uint32_t>(first), std::min(PassLabels(), positions.size() - first),
              batch.ticket);
    }
    for (uint64_t first = 0; first < positions.size(); first += kRecordsInBlock) {
      const uint64_t count = std::min(kRecordsInBlock, positions.size() - first);
      batch.records.push_back(scratch_.staging().StartRead(
          in_flight_, *records_, first * sizeof(Record), count * sizeof(Record)));
    }
    batch.piece = in_flight_.Submit();
    batches_.push_back(std::move(batch));
    in_flight_.set_patience(Patience());
  }

  // A CPU shape skips this. Its scratch is host RAM, so a bad cell would corrupt the reference too.
  void TestMemory() override {
    if (is_cpu_shape()) return;
    Batch& batch = batches_.back();
    const auto pieces = static_cast<uint32_t>(plan().group_bytes() / 16);
    const auto slice =
        static_cast<uint32_t>(DivideUp(pieces, plan().n / plan().gpu().steps_per_launch));
    ZeroCounter();
    // Each pass covers everything before the next begins, so that caches cannot answer.
    for (uint32_t pass = 0; pass < 3; ++pass) {
      for (uint32_t first = 0; first < pieces; first += slice) {
        LaunchOnScratch("test_memory", DivideUp(batch.positions.size(), plan().group_labels()),
                        {counter_, static_cast<uint32_t>(batch.ticket), pass, first,
                         std::min(slice, pieces - first)});
      }
    }
    batch.bad_words = scratch_.staging().StartRead(in_flight_, *counter_, 0, sizeof(uint32_t));
    batch.piece = in_flight_.Submit();
  }

  std::vector<Hash> Finish(const Control& control) override {
    const Batch& batch = batches_.front();
    in_flight_.WaitFor(batch.piece, control);
    if (std::ranges::any_of(batch.bad_words.bytes, [](std::byte b) { return b != std::byte{0}; })) {
      Fail(KILN_ERROR_DEVICE, "its memory does not keep what is written to it");
    }
    std::vector<Hash> hashes(batch.positions.size());
    for (size_t i = 0; i < hashes.size(); ++i) {
      const std::byte* const block = batch.records[i / kRecordsInBlock].bytes.data();
      const Record& record = reinterpret_cast<const Record*>(block)[i % kRecordsInBlock];
      if (!IsSealed(record, batch.positions[i], batch.ticket)) {
        Fail(KILN_ERROR_DEVICE, "the output for position {} is stale, unwritten or damaged",
             batch.positions[i]);
      }
      hashes[i] = std::bit_cast<Hash>(record.hash);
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
  static constexpr uint64_t kRecordsInBlock = Staging::kBlockBytes / sizeof(Record);

  struct Batch {
    std::vector<uint64_t> positions;
    uint64_t ticket;
    std::vector<Staging::Slice> records{};
    Staging::Slice bad_words{};  // The memory test's count. It is empty if there was no test.
    uint64_t piece = 0;          // The last piece of the batch's work, as InFlight numbers them.
  };

  void Open(const Context& context) {
    const Plan& plan = this->plan();
    program_ =
        &in_flight_.Keep<Program>(in_flight_.backend().Load(SpecOf(context.provider(), plan)));
    FitGroups();

    Backend& backend = in_flight_.Begin();
    const auto keep = [&](std::shared_ptr<DeviceMemory> memory) {
      return &in_flight_.Keep(std::move(memory));
    };
    const uint64_t capacity = Padded(max_batch() + plan.wave());
    input_ = keep(backend.Allocate(sizeof(Key) + (capacity * sizeof(uint64_t))));
    state_ = keep(backend.AllocateZeroed(Padded(PassLabels()) * kEntryBytes));
    records_ = keep(backend.AllocateZeroed(capacity * sizeof(Record)));
    counter_ = keep(backend.Allocate(sizeof(uint32_t)));
    const uint64_t batch_bytes = capacity * (sizeof(uint64_t) + sizeof(Record));
    scratch_.staging().Reserve(backend, kDepth * (DivideUp(batch_bytes, Staging::kBlockBytes) + 1));
    const Planner planner(context.provider(), 0);
    const std::vector<uint64_t> sizes = planner.BufferSizes(plan);
    groups_per_buffer_ = planner.GroupsPerBuffer(plan);
    buffers_ = sizes.size();
    scratch_.Provide(sizes);
    in_flight_.WaitFor(in_flight_.Submit());
  }

  void FitGroups() {
    if (is_cpu_shape()) return;
    hash_group_size_ = std::min(plan().group_labels(), 64U);
    for (const auto& [kernel, limit] : program_->GroupLimits()) {
      if (kernel == "expand" || kernel == "finish") {
        hash_group_size_ =
            static_cast<uint32_t>(std::bit_floor(std::clamp<uint64_t>(limit, 1, hash_group_size_)));
      } else if (limit < plan().group_size()) {
        // No limit can help if a work-group cannot hold one label.
        throw GroupTooLarge(limit >= plan().shape->lanes_per_label ? limit : 0);
      }
    }
  }

  [[nodiscard]] double Patience() const {
    if (labels_per_second() == 0) return kUsualPatience;  // The first batch may include compiling.
    uint64_t labels = 0;
    for (const Batch& batch : batches_) labels += RoundUp(batch.positions.size(), plan().wave());
    return std::max(30.0, 20 * static_cast<double>(labels) / labels_per_second());
  }

  [[nodiscard]] bool is_cpu_shape() const { return !plan().is_for_gpu(); }

  [[nodiscard]] uint64_t HashGroupLabels() const {
    return uint64_t{hash_group_size_} * plan().shape->hash_lanes();
  }

  // Kernels have no bounds checks: every work-group gets whole labels to work on.
  [[nodiscard]] uint64_t Padded(uint64_t labels) const {
    return RoundUp(RoundUp(labels, plan().group_labels()), HashGroupLabels());
  }

  void Launch(const std::string& kernel, Grid grid, const std::vector<Argument>& arguments) {
    program_->Launch(kernel, grid, arguments, {});
  }

  void LaunchOnScratch(const std::string& kernel, uint64_t groups,
                       std::vector<Argument> arguments) {
    arguments.emplace_back(plan().group_bytes() / 16);
    arguments.emplace_back(groups_per_buffer_);
    for (size_t i = 0; i < buffers_; ++i) arguments.emplace_back(scratch_.buffer(i));
    const Grid grid{std::min<uint64_t>(groups, plan().groups), plan().group_size(),
                    plan().local_bytes()};
    Launch(kernel, grid, arguments);
  }

  // GPU shapes take a batch wave by wave, so that a known wave uses all of the state that work
  // does. CPU shapes take it whole, so that cores can share it out as they come free.
  [[nodiscard]] uint64_t PassLabels() const { return is_cpu_shape() ? max_batch() : plan().wave(); }

  void ZeroCounter() { in_flight_.Begin().Fill(*counter_, 0, sizeof(uint32_t), 0); }

  void RunPass(uint32_t first, uint64_t labels, uint64_t ticket) {
    const Plan& p = plan();
    const Grid hash_grid{Padded(labels) / HashGroupLabels(), hash_group_size_};
    const uint64_t groups = DivideUp(labels, p.group_labels());
    Launch("expand", hash_grid, {input_, state_, first});
    if (is_cpu_shape()) {
      ZeroCounter();
      LaunchOnScratch("romix", groups, {state_, counter_, static_cast<uint32_t>(groups), p.n});
    } else {
      const uint32_t gap = p.gap();
      const uint32_t steps = p.gpu().steps_per_launch;
      const auto reciprocal = static_cast<uint32_t>(DivideUp(uint64_t{1} << 31, gap));
      for (const char* loop : p.loop_kernels()) {
        for (uint32_t step = 0; step < p.n; step += steps) {
          LaunchOnScratch(loop, groups, {state_, p.n, gap, reciprocal, step, steps});
        }
      }
    }
    Launch("finish", hash_grid, {input_, state_, first, records_, ticket});
  }

  // `in_flight_` owns all that these name, so that it outlives queued work.
  Scratch& scratch_;
  Program* program_ = nullptr;
  DeviceMemory* input_ = nullptr;
  DeviceMemory* state_ = nullptr;
  DeviceMemory* records_ = nullptr;
  DeviceMemory* counter_ = nullptr;
  uint32_t groups_per_buffer_ = 0;
  size_t buffers_ = 0;
  uint32_t hash_group_size_ = 1;
  std::mt19937_64 tickets_{RandomSeed()};
  InFlight in_flight_;
  std::deque<Batch> batches_;
};

}  // namespace

Backend& Scratch::Connect(const Context& context, const Plan& plan) {
  const Api api = plan.shape->kind == ShapeKind::kCuda ? Api::kCuda : Api::kOpenCl;
  if (!backend_ || api != api_) {
    buffers_.clear();
    staging_ = {};
    backend_.reset();
    backend_ = context.Connect(api);
    api_ = api;
  }
  return *backend_;
}

void Scratch::Provide(std::span<const uint64_t> sizes) {
  buffers_.resize(std::max(buffers_.size(), sizes.size()));
  uint64_t total = 0;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const uint64_t needed = i < sizes.size() ? sizes[i] : 0;
    if (buffers_[i].size < needed) buffers_[i] = {};
    total += std::max(needed, buffers_[i].size);
  }
  if (total > budget_) buffers_ = std::vector<Held>(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (buffers_[i].memory) continue;
    buffers_[i] = {.memory = backend_->AllocateZeroed(sizes[i]), .size = sizes[i]};
  }
}

std::unique_ptr<Engine> MakeDeviceEngine(const Context& context, const Plan& plan,
                                         const std::shared_ptr<Scratch>& scratch) {
  return std::make_unique<DeviceEngine>(context, plan, scratch);
}

}  // namespace kiln::impl::post
