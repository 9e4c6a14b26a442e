#include "optim/engine.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>

#include "core/sizes.hpp"
#include "optim/arguments.hpp"
#include "optim/family.hpp"
#include "runtime/work/workspace.hpp"

namespace kiln::impl::optim {
namespace {

// The GPU shape must take the known tensor in quads, as it does most real tensors.
static_assert(offsetof(KnownTensor, values) % (4 * sizeof(float)) == 0);

constexpr uint64_t StartOf(uint64_t array) { return array * kKnownElements; }

// Every result is far from its input and from zero, and the sum of the squares of g is exact.
void FillInputs(KnownTensor& known) {
  for (uint64_t i = 0; i < kKnownElements; ++i) {
    const auto x = static_cast<float>(i + 1);
    known.before[StartOf(kKnownG) + i] = x;
    known.before[StartOf(kKnownP) + i] = -x / 8;
    known.before[StartOf(kKnownM) + i] = 1 / x;
    known.before[StartOf(kKnownV) + i] = 2 + x;
    known.partial.sum += x * x;
    known.partial.largest = std::bit_cast<uint32_t>(x);
  }
  std::ranges::copy(known.before, known.values);

  known.row.count = kKnownElements;
  known.row.g = sizeof(float) * StartOf(kKnownG);
  known.row.p = sizeof(float) * StartOf(kKnownP);
  known.row.m = sizeof(float) * StartOf(kKnownM);
  known.row.v = sizeof(float) * StartOf(kKnownV);

  kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  group.lr = 0.5;
  known.group = CheckedGroup(group, "group");
  Correct(known.group, 1);
  known.settings = CheckedClipping(KILN_OPTIM_CLIPPING_DEFAULTS);
}

void FillAnswers(KnownTensor& known) {
  std::ranges::copy(known.before, known.after);
  const auto array = [&](uint64_t which) {
    return Array{.memory =
                     MemoryView::Of(&known.after[StartOf(which)], sizeof(float) * kKnownElements)};
  };
  const Tensor tensor{.count = kKnownElements,
                      .g = array(kKnownG),
                      .p = array(kKnownP),
                      .m = array(kKnownM),
                      .v = array(kKnownV)};
  const std::unique_ptr<Engine> reference = MakeHostEngine();
  reference->SetTensors({&tensor, 1});
  reference->SetSettings(known.settings, {&known.group, 1});
  reference->MeasureNorm();
  reference->Update();
  reference->Scale();
  known.state = reference->GetState();
}

// The small tensor that every launch also works on, with the reference's answers filled in.
KnownTensor MakeKnownTensor() {
  KnownTensor known{};
  FillInputs(known);
  FillAnswers(known);
  return known;
}

// How kernels find an array: at an offset in a buffer that is their argument, or by its address.
struct Place {
  const DeviceMemory* buffer = nullptr;
  uint64_t offset = 0;
};

Place PlaceOf(const Array& array, bool takes_addresses) {
  const MemoryView& memory = array.memory;
  if (!array.is_present()) return {};
  if (takes_addresses && memory.start.is_absolute()) return {.offset = memory.start.byte};
  return {.buffer = memory.device, .offset = memory.offset};
}

// A kernel's arguments. Tensors launch together where they share all of them.
struct Buffers {
  auto operator<=>(const Buffers&) const = default;

  const DeviceMemory *g, *p, *m, *v, *max_v, *p_copy;
};

struct Launch {
  [[nodiscard]] uint32_t row_count() const { return static_cast<uint32_t>(rows.size()); }

  Buffers buffers{};
  uint32_t first_row = 0;
  std::vector<TableRow> rows;
  uint64_t chunks = 0;
  // All the memory that the launch reaches by address, and the part of it that holds gradients.
  std::vector<const DeviceMemory*> addressed, addressed_gradients;
};

void AddTensor(std::map<Buffers, Launch>& launches, const Tensor& t, uint64_t first_partial,
               bool takes_addresses) {
  const auto place = [&](const Array& array) { return PlaceOf(array, takes_addresses); };
  const Buffers buffers{.g = place(t.g).buffer,
                        .p = place(t.p).buffer,
                        .m = place(t.m).buffer,
                        .v = place(t.v).buffer,
                        .max_v = place(t.max_v).buffer,
                        .p_copy = place(t.p_copy).buffer};
  Launch& launch = launches[buffers];
  launch.buffers = buffers;
  launch.rows.push_back({.first_chunk = launch.chunks,
                         .first_partial = first_partial,
                         .count = t.count,
                         .p = place(t.p).offset,
                         .g = place(t.g).offset,
                         .m = place(t.m).offset,
                         .v = place(t.v).offset,
                         .max_v = place(t.max_v).offset,
                         .p_copy = place(t.p_copy).offset,
                         .g_type = t.g.type,
                         .copy_type = t.p_copy.type,
                         .group = t.group,
                         .amsgrad = t.max_v.is_present() ? 1U : 0U});
  launch.chunks += DivideUp(t.count, kChunk);
  for (const Array* array : {&t.g, &t.p, &t.m, &t.v, &t.max_v, &t.p_copy}) {
    if (!array->is_present() || place(*array).buffer != nullptr) continue;
    launch.addressed.push_back(array->memory.device);
    if (array == &t.g) launch.addressed_gradients.push_back(array->memory.device);
  }
}

void RemoveRepeats(std::vector<const DeviceMemory*>& memories) {
  std::ranges::sort(memories);
  memories.erase(std::unique(memories.begin(), memories.end()), memories.end());
}

class DeviceEngine final : public Engine {
 public:
  explicit DeviceEngine(Context& context)
      : queue_(context.queue()), kernels_(ProgramOf(context, kFamily)) {}

  void SetTensors(std::span<const Tensor> tensors) override {
    std::map<Buffers, Launch> sharing;
    chunks_ = 0;
    for (const Tensor& tensor : tensors) {
      AddTensor(sharing, tensor, chunks_, kernels_.takes_addresses);
      chunks_ += DivideUp(tensor.count, kChunk);
    }
    rows_.clear();
    launches_.clear();
    for (auto& [buffers, launch] : sharing) {
      launch.first_row = static_cast<uint32_t>(rows_.size());
      rows_.insert(rows_.end(), launch.rows.begin(), launch.rows.end());
      RemoveRepeats(launch.addressed);
      RemoveRepeats(launch.addressed_gradients);
      launches_.push_back(std::move(launch));
    }
    table_.Upload<TableRow>(queue_, rows_);
  }

  void SetSettings(const ClipSettings& clip, std::span<const Group> groups) override {
    std::vector<std::byte> bytes(sizeof clip + groups.size_bytes());
    std::ranges::copy(std::as_bytes(std::span(&clip, 1)), bytes.begin());
    std::ranges::copy(std::as_bytes(groups), bytes.begin() + sizeof clip);
    // Most steps repeat the last one's settings.
    if (bytes == settings_on_device_) {
      settings_.Keep<std::byte>(queue_, bytes);
    } else {
      settings_on_device_.clear();
      settings_.Upload<std::byte>(queue_, bytes);
      settings_on_device_ = std::move(bytes);
    }
    measured_ = clip.measured != 0;
    group_count_ = static_cast<uint32_t>(groups.size());
  }

  void SetState(const StepState& state) override { state_.Upload<StepState>(queue_, {&state, 1}); }

  StepState GetState() override {
    queue_.Download(*state_.get(), 0, std::as_writable_bytes(std::span(&read_back_, 1)));
    return read_back_;
  }

  void MeasureNorm() override {
    const DeviceMemory* const partials = &partials_.Reserve(queue_, chunks_ * sizeof(Partial));
    if (measured_) {
      for (const Launch& l : launches_) {
        Run("measure", l.chunks, 1, l.addressed_gradients, table(), l.first_row, l.row_count(),
            l.buffers.g, settings_.get(), partials);
      }
    }
    Run("decide", 1, 1, {}, partials, measured_ ? chunks_ : 0, settings_.get(), group_count_,
        state_.get());
  }

  void Scale() override {
    for (const Launch& l : launches_) {
      Run("scale", l.chunks, kKnownElements, l.addressed_gradients, table(), l.first_row,
          l.row_count(), l.buffers.g, state_.get());
    }
  }

  void Update() override {
    for (const Launch& l : launches_) {
      const auto& [g, p, m, v, max_v, p_copy] = l.buffers;
      Run("update", l.chunks, 3 * kKnownElements, l.addressed, table(), l.first_row, l.row_count(),
          g, p, m, v, max_v, p_copy, settings_.get(), state_.get());
    }
  }

 private:
  const DeviceMemory* table() { return &table_.Keep<TableRow>(queue_, rows_); }

  // One more work-group takes the known tensor, and signs for each of its `answers` that is right.
  void Run(const char* kernel, uint64_t groups, uint32_t answers,
           std::span<const DeviceMemory* const> addressed, auto... arguments) {
    const DeviceMemory& known = known_on_device_.Keep<KnownTensor>(queue_, {&known_, 1});
    constexpr double kSecondsOfAChunk = 5e-6;
    const Grid grid{.groups = groups + 1,
                    .group_size = kernels_.group_size,
                    .core_seconds = kSecondsOfAChunk * static_cast<double>(groups)};
    queue_.LaunchSigned(kernels_.program, kernel, grid,
                        {arguments..., &known, static_cast<uint32_t>(groups)}, answers, addressed);
  }

  Queue& queue_;
  LoadedProgram kernels_;
  const KnownTensor known_ = MakeKnownTensor();
  std::vector<TableRow> rows_;
  std::vector<std::byte> settings_on_device_;
  std::vector<Launch> launches_;
  uint64_t chunks_ = 0;
  bool measured_ = false;
  uint32_t group_count_ = 0;
  Workspace table_, settings_, partials_, state_, known_on_device_;
  StepState read_back_;
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(Context& context) {
  return std::make_unique<DeviceEngine>(context);
}

}  // namespace kiln::impl::optim
