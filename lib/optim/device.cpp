#include "optim/device.hpp"

#include <algorithm>
#include <map>

#include "core/sizes.hpp"
#include "optim/family.hpp"
#include "optim/known_tensor.hpp"
#include "runtime/workspace.hpp"

namespace kiln::optim {
namespace {

// A kernel reaches only the buffers that are its arguments, so tensors launch together where they
// share all of theirs.
struct Buffers {
  explicit Buffers(const Tensor& t)
      : g(t.g.memory.device),
        p(t.p.memory.device),
        m(t.m.memory.device),
        v(t.v.memory.device),
        max_v(t.max_v.memory.device),
        p_copy(t.p_copy.memory.device) {}
  auto operator<=>(const Buffers&) const = default;

  const DeviceMemory *g, *p, *m, *v, *max_v, *p_copy;
};

struct Launch {
  Buffers buffers;
  uint32_t first_row;
  uint32_t rows;
  uint64_t chunks;
};

TableRow RowOf(const Tensor& t, uint64_t first_partial) {
  const auto offset = [](const Array& array) {
    return array.memory.offset / ElementBytes(array.type);
  };
  return {.first_chunk = 0,
          .first_partial = first_partial,
          .count = t.count,
          .p = offset(t.p),
          .g = offset(t.g),
          .m = offset(t.m),
          .v = offset(t.v),
          .max_v = offset(t.max_v),
          .p_copy = offset(t.p_copy),
          .g_type = t.g.type,
          .copy_type = t.p_copy.type,
          .group = t.group,
          .amsgrad = t.max_v.is_present() ? 1U : 0U};
}

class DeviceEngine final : public Engine {
 public:
  explicit DeviceEngine(Context& context)
      : queue_(context.queue()), kernels_(LoadProgram(context, kFamily)) {}

  void SetTensors(std::span<const Tensor> tensors) override {
    std::map<Buffers, std::vector<TableRow>> sharing;
    chunks_ = 0;
    for (const Tensor& tensor : tensors) {
      sharing[Buffers(tensor)].push_back(RowOf(tensor, chunks_));
      chunks_ += DivideUp(tensor.count, kChunk);
    }
    rows_.clear();
    launches_.clear();
    for (const auto& [buffers, rows] : sharing) {
      Launch launch{.buffers = buffers,
                    .first_row = static_cast<uint32_t>(rows_.size()),
                    .rows = static_cast<uint32_t>(rows.size()),
                    .chunks = 0};
      for (TableRow row : rows) {
        row.first_chunk = launch.chunks;
        rows_.push_back(row);
        launch.chunks += DivideUp(row.count, kChunk);
      }
      launches_.push_back(launch);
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
        Run("measure", l.chunks, 1, table(), l.first_row, l.rows, l.buffers.g, settings_.get(),
            partials);
      }
    }
    Run("decide", 1, 1, partials, measured_ ? chunks_ : 0, settings_.get(), group_count_,
        state_.get());
  }

  void Scale() override {
    for (const Launch& l : launches_) {
      Run("scale", l.chunks, kKnownElements, table(), l.first_row, l.rows, l.buffers.g,
          state_.get());
    }
  }

  void Update() override {
    for (const Launch& l : launches_) {
      const auto& [g, p, m, v, max_v, p_copy] = l.buffers;
      Run("update", l.chunks, 3 * kKnownElements, table(), l.first_row, l.rows, g, p, m, v, max_v,
          p_copy, settings_.get(), state_.get());
    }
  }

 private:
  const DeviceMemory* table() { return &table_.Keep<TableRow>(queue_, rows_); }

  // One more work-group takes the known tensor, and signs for each of its `answers` that is right.
  void Run(const char* kernel, uint64_t groups, uint32_t answers, auto... arguments) {
    const DeviceMemory& known = known_on_device_.Keep<KnownTensor>(queue_, {&known_, 1});
    queue_.LaunchSigned(kernels_.program, kernel, {groups + 1, kernels_.group_size},
                        {arguments..., &known, static_cast<uint32_t>(groups)}, answers);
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

}  // namespace kiln::optim
