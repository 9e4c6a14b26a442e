#include "optim/engine.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "core/sizes.hpp"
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

  known.one = 1;
  known.row.count = kKnownElements;
  known.row.g = sizeof(float) * StartOf(kKnownG);
  known.row.p = sizeof(float) * StartOf(kKnownP);
  known.row.m = sizeof(float) * StartOf(kKnownM);
  known.row.v = sizeof(float) * StartOf(kKnownV);

  kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  group.lr = 0.5;
  known.group = CheckedGroup(group, "group");
  known.progress = ProgressAt(1, known.group);
  known.settings = CheckedClipping(KILN_OPTIM_CLIPPING_DEFAULTS);
}

void FillAnswers(KnownTensor& known) {
  std::ranges::copy(known.before, known.after);
  const auto array = [&](uint64_t which) {
    return Array{.memory =
                     MemoryView::Of(&known.after[StartOf(which)], sizeof(float) * kKnownElements)};
  };
  Tensor tensor{.count = kKnownElements};
  tensor.g = array(kKnownG);
  tensor.p = array(kKnownP);
  tensor.m = array(kKnownM);
  tensor.v = array(kKnownV);
  const std::unique_ptr<Engine> reference = MakeHostEngine();
  reference->SetTensors({&tensor, 1});
  reference->SetSettings(known.settings, {&known.group, 1});
  reference->SetProgress(std::array{Progress{}});
  reference->Decide({});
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
    uint64_t chunks = 0;
    uint64_t groups = 0;
    for (const Tensor& tensor : tensors) {
      chunks += DivideUp(tensor.count, kChunk);
      groups = std::max<uint64_t>(groups, tensor.group + 1);
    }
    table_.Reserve(queue_, tensors.size() * sizeof(TableRow));
    partials_.Reserve(queue_, chunks * sizeof(Partial));
    if (groups > most_groups_) settings_on_device_.clear();
    most_groups_ = std::max(most_groups_, groups);
    settings_.Reserve(queue_, sizeof(ClipSettings) + (most_groups_ * sizeof(Group)));
    KnownOnDevice();
    plan_ = PlanLaunches(tensors, kernels_.takes_addresses);
    table_.Upload<TableRow>(queue_, plan_.rows);
  }

  void SetSettings(const ClipSettings& clip, std::span<const Group> groups) override {
    has_groups_ = !groups.empty();
    groups = groups.first(std::min<size_t>(groups.size(), most_groups_));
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
  }

  void SetState(const StepState& state) override { state_.Upload<StepState>(queue_, {&state, 1}); }

  void SetProgress(std::span<const Progress> of_each_tensor) override {
    progress_.Upload(queue_, of_each_tensor);
    tensor_count_ = of_each_tensor.size();
  }

  StepState GetState() override {
    queue_.Download(*state_.get(), 0, std::as_writable_bytes(std::span(&read_back_, 1)));
    return read_back_;
  }

  std::vector<Progress> GetProgress() override {
    progress_read_back_.resize(tensor_count_);
    if (tensor_count_ != 0) {
      queue_.Download(*progress_.get(), 0, std::as_writable_bytes(std::span(progress_read_back_)));
    }
    return progress_read_back_;
  }

  void Decide(const Signals& signals) override {
    if (measured_) {
      RunPass("measure", 1, &Launch::addressed_gradients, {settings_.get(), partials_.get()});
    }
    // Only the clients' step counts need a launch's buffers. Without them, one takes all the rows.
    if (!plan_.has_steps) {
      const auto rows = static_cast<uint32_t>(has_groups_ ? plan_.rows.size() : 0);
      RunDecide({.rows = rows}, signals);
      return;
    }
    for (const Launch& launch : plan_.launches) RunDecide(launch, signals);
  }

  void Scale() override {
    RunPass("scale", kKnownElements, &Launch::addressed_gradients, {state_.get()});
  }

  void Update() override {
    RunPass("update", 3 * kKnownElements, &Launch::addressed,
            {settings_.get(), state_.get(), progress_.get()});
  }

 private:
  const DeviceMemory& KnownOnDevice() {
    return known_on_device_.Keep<KnownTensor>(queue_, {&known_, 1});
  }

  // TENSOR_PARAMETERS, and then the kernel's own.
  std::vector<Argument> ArgumentsOf(const Launch& launch, std::initializer_list<Argument> own) {
    std::vector<Argument> arguments{&table_.Keep<TableRow>(queue_, plan_.rows), launch.first_row,
                                    launch.rows};
    arguments.insert(arguments.end(), launch.buffers.begin(), launch.buffers.end());
    arguments.insert(arguments.end(), kSlots - launch.buffers.size(), nullptr);
    arguments.insert(arguments.end(), own);
    return arguments;
  }

  void RunPass(const char* kernel, uint32_t answers,
               std::vector<const DeviceMemory*> Launch::* addressed,
               std::initializer_list<Argument> own) {
    for (const Launch& launch : plan_.launches) {
      Run(kernel, launch.chunks, answers, launch.*addressed, ArgumentsOf(launch, own));
    }
  }

  void RunDecide(const Launch& launch, const Signals& signals) {
    const bool concludes = launch.first_row == 0;
    const uint64_t partials = concludes && measured_ ? plan_.chunks : 0;
    std::vector arguments = ArgumentsOf(launch, {concludes ? 1U : 0U, partials_.get(), partials,
                                                 settings_.get(), state_.get(), progress_.get()});
    const auto add = [&](const Array& signal, uint64_t in_known) {
      const bool is_given = signal.is_present();
      arguments.emplace_back(is_given ? signal.memory.device : &KnownOnDevice());
      arguments.emplace_back(is_given ? signal.memory.offset : in_known);
    };
    add(signals.whole_norm, offsetof(KnownTensor, zero));
    add(signals.loss_scale, offsetof(KnownTensor, one));
    add(signals.overflowed, offsetof(KnownTensor, zero));
    add(signals.norm_out, offsetof(KnownTensor, unused_norm));
    Run("decide", 1, 1, launch.addressed, std::move(arguments));
  }

  // One more work-group takes the known tensor, and signs for each of its `answers` that is right.
  void Run(const char* kernel, uint64_t groups, uint32_t answers,
           std::span<const DeviceMemory* const> addressed, std::vector<Argument> arguments) {
    constexpr double kSecondsOfAChunk = 5e-6;
    const Grid grid{.groups = groups + 1,
                    .group_size = kernels_.group_size,
                    .core_seconds = kSecondsOfAChunk * static_cast<double>(groups)};
    arguments.insert(arguments.end(), {&KnownOnDevice(), static_cast<uint32_t>(groups)});
    queue_.LaunchSigned(kernels_.program, kernel, grid, std::move(arguments), answers, addressed);
  }

  Queue& queue_;
  LoadedProgram kernels_;
  const KnownTensor known_ = MakeKnownTensor();
  LaunchPlan plan_;
  std::vector<std::byte> settings_on_device_;
  bool measured_ = false;
  bool has_groups_ = false;
  uint64_t most_groups_ = 0;  // No tensor is in a later one.
  size_t tensor_count_ = 0;
  Workspace table_, settings_, partials_, state_, progress_, known_on_device_;
  StepState read_back_;
  std::vector<Progress> progress_read_back_;
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(Context& context) {
  return std::make_unique<DeviceEngine>(context);
}

}  // namespace kiln::impl::optim
