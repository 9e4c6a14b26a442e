#include "optim/engine.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "optim/arguments.hpp"
#include "optim/family.hpp"
#include "optim/launches.hpp"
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

class DeviceEngine final : public Engine {
 public:
  explicit DeviceEngine(Context& context)
      : queue_(context.queue()), kernels_(ProgramOf(context, kFamily)) {}

  void SetTensors(std::span<const Tensor> tensors) override {
    plan_ = PlanLaunches(tensors, kernels_.takes_addresses);
    table_.Upload<TableRow>(queue_, plan_.rows);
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
    const DeviceMemory* const partials = &partials_.Reserve(queue_, plan_.chunks * sizeof(Partial));
    if (measured_) RunPass("measure", 1, &Launch::addressed_gradients, {settings_.get(), partials});
    Run("decide", 1, 1, {},
        {partials, measured_ ? plan_.chunks : 0, settings_.get(), group_count_, state_.get()});
  }

  void Scale() override {
    RunPass("scale", kKnownElements, &Launch::addressed_gradients, {state_.get()});
  }

  void Update() override {
    RunPass("update", 3 * kKnownElements, &Launch::addressed, {settings_.get(), state_.get()});
  }

 private:
  // Runs a kernel over every tensor. `own` are its arguments after TENSOR_PARAMETERS.
  void RunPass(const char* kernel, uint32_t answers,
               std::vector<const DeviceMemory*> Launch::* addressed,
               std::initializer_list<Argument> own) {
    for (const Launch& launch : plan_.launches) {
      std::vector<Argument> arguments{&table_.Keep<TableRow>(queue_, plan_.rows), launch.first_row,
                                      launch.rows};
      arguments.insert(arguments.end(), launch.buffers.begin(), launch.buffers.end());
      arguments.insert(arguments.end(), kSlots - launch.buffers.size(), nullptr);
      arguments.insert(arguments.end(), own);
      Run(kernel, launch.chunks, answers, launch.*addressed, std::move(arguments));
    }
  }

  // One more work-group takes the known tensor, and signs for each of its `answers` that is right.
  void Run(const char* kernel, uint64_t groups, uint32_t answers,
           std::span<const DeviceMemory* const> addressed, std::vector<Argument> arguments) {
    const DeviceMemory& known = known_on_device_.Keep<KnownTensor>(queue_, {&known_, 1});
    constexpr double kSecondsOfAChunk = 5e-6;
    const Grid grid{.groups = groups + 1,
                    .group_size = kernels_.group_size,
                    .core_seconds = kSecondsOfAChunk * static_cast<double>(groups)};
    arguments.insert(arguments.end(), {&known, static_cast<uint32_t>(groups)});
    queue_.LaunchSigned(kernels_.program, kernel, grid, std::move(arguments), answers, addressed);
  }

  Queue& queue_;
  LoadedProgram kernels_;
  const KnownTensor known_ = MakeKnownTensor();
  LaunchPlan plan_;
  std::vector<std::byte> settings_on_device_;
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
