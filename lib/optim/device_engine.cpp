#include <array>
#include <bit>
#include <map>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "optim/engine.hpp"
#include "optim/programs.hpp"

namespace kiln::optim {
namespace {

const DeviceMemory* MemoryOf(const Array& array) {
  return array.buffer ? array.buffer->on_device.get() : nullptr;
}

// A kernel reaches only the buffers that are its arguments, so tensors launch together where they
// share all of theirs.
struct Launch {
  using Buffers = std::array<const DeviceMemory*, 6>;  // g, p, m, v, max_v, p_copy.

  Buffers buffers;
  uint32_t first_row;
  uint32_t rows;
  uint64_t chunks;
};

class DeviceEngine final : public Engine {
 public:
  explicit DeviceEngine(Context& context)
      : queue_(context.queue()), shape_(LoadShape(context, kPrograms)) {}

  void SetTensors(std::span<const Tensor> tensors) override {
    std::map<Launch::Buffers, std::vector<TableRow>> sharing;
    chunks_ = 0;
    for (const Tensor& t : tensors) {
      sharing[{MemoryOf(t.g), MemoryOf(t.p), MemoryOf(t.m), MemoryOf(t.v), MemoryOf(t.max_v),
               MemoryOf(t.p_copy)}]
          .push_back({0, chunks_, t.count, t.p.offset, t.g.offset, t.m.offset, t.v.offset,
                      t.max_v.offset, t.p_copy.offset, t.g.type, t.p_copy.type, t.group,
                      t.max_v.buffer ? 1U : 0U});
      chunks_ += DivideUp(t.count, kChunk);
    }
    std::vector<TableRow> table;
    launches_.clear();
    for (const auto& [buffers, rows] : sharing) {
      Launch launch{buffers, static_cast<uint32_t>(table.size()),
                    static_cast<uint32_t>(rows.size()), 0};
      for (const TableRow& row : rows) {
        table.emplace_back(row).first_chunk = launch.chunks;
        launch.chunks += DivideUp(row.count, kChunk);
      }
      launches_.push_back(launch);
    }
    table_.Upload<TableRow>(queue_, table);
  }

  void SetSettings(const Rule& rule, std::span<const Group> groups) override {
    std::vector<std::byte> bytes;
    for (const std::span<const std::byte> part :
         {std::span<const std::byte>(std::as_bytes(std::span(&rule, 1))), std::as_bytes(groups)}) {
      std::ranges::copy(part, std::back_inserter(bytes));
    }
    settings_.Upload<std::byte>(queue_, bytes);
    measured_ = rule.measured != 0;
    group_count_ = static_cast<uint32_t>(groups.size());
  }

  void SetVerdict(const Verdict& verdict) override {
    verdict_.Upload<Verdict>(queue_, {&verdict, 1});
  }

  Verdict GetVerdict() override {
    queue_.backend().Read(*verdict_.get(), 0, std::as_writable_bytes(std::span(&read_back_, 1)));
    queue_.Finish();
    return read_back_;
  }

  void Judge() override {
    const DeviceMemory* const partials = &partials_.Reserve(queue_, chunks_ * sizeof(Partial));
    if (measured_) {
      for (const Launch& l : launches_) {
        queue_.Launch(shape_.program, "measure", {l.chunks, shape_.group_size},
                      {table_.get(), l.first_row, l.rows, l.buffers[0], settings_.get(), partials});
      }
    }
    queue_.Launch(
        shape_.program, "decide", {1, shape_.group_size},
        {partials, measured_ ? chunks_ : 0, settings_.get(), group_count_, verdict_.get()});
  }

  void Scale() override {
    for (const Launch& l : launches_) {
      queue_.Launch(shape_.program, "scale", {l.chunks, shape_.group_size},
                    {table_.get(), l.first_row, l.rows, l.buffers[0], verdict_.get()});
    }
  }

  void Update() override {
    for (const Launch& l : launches_) {
      const auto& [g, p, m, v, max_v, p_copy] = l.buffers;
      queue_.Launch(shape_.program, "update", {l.chunks, shape_.group_size},
                    {table_.get(), l.first_row, l.rows, g, p, m, v, max_v, p_copy, settings_.get(),
                     verdict_.get()});
    }
  }

 private:
  Queue& queue_;
  ShapedProgram shape_;
  std::vector<Launch> launches_;
  uint64_t chunks_ = 0;
  bool measured_ = false;
  uint32_t group_count_ = 0;
  Workspace table_, settings_, partials_, verdict_;
  Verdict read_back_;
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(Context& context) {
  return std::make_unique<DeviceEngine>(context);
}

}  // namespace kiln::optim
