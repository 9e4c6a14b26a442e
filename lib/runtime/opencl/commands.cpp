#include "runtime/opencl/backend.hpp"

#include <array>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "core/sizes.hpp"

namespace kiln::impl {
namespace {

bool IsComplete(const cl::Event& event) {
  const cl_int state = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (state < 0) throw cl::Error(state, "queued work");
  return state == CL_COMPLETE;
}

class OpenClFence : public Fence {
 public:
  OpenClFence(cl::Event event, std::vector<cl::Event> launches)
      : event_(std::move(event)), launches_(std::move(launches)) {}

  bool Reached() final {
    return Translated([&] {
      if (!IsComplete(event_)) return false;
      // A marker need not share the fate of a kernel that was killed before it.
      for (const cl::Event& launch : std::exchange(launches_, {})) IsComplete(launch);
      // Only a wait is specified to make results visible; by now it returns at once.
      event_.wait();
      return true;
    });
  }

  [[nodiscard]] const cl::Event& event() const { return event_; }

 private:
  cl::Event event_;
  std::vector<cl::Event> launches_;
};

// On a CPU, every poll takes a core from the work. So the driver wakes us instead.
class CpuFence final : public OpenClFence {
 public:
  using OpenClFence::OpenClFence;

  ~CpuFence() override {
    if (waiter_.joinable() && HasEnded(0)) waiter_.join();
    Abandon();
  }

  void Abandon() noexcept override {
    if (waiter_.joinable()) waiter_.detach();
  }

 private:
  [[nodiscard]] double spin_seconds() const override { return 0; }

  void Sleep(double seconds) override {
    if (!ended_.valid()) {
      AskToBeWoken();
    } else if (!waiter_.joinable() && !HasEnded(0)) {
      StartWaiter();
    }
    if (HasEnded(0)) {
      Fence::Sleep(seconds);  // The event's status lags behind its callback.
    } else {
      HasEnded(std::max(seconds, 0.002));
    }
  }

  // Intel's runtime keeps one of its cores for a thread that waits, and idles it until then.
  void StartWaiter() {
    try {
      waiter_ = std::thread([awaited = event()] { clWaitForEvents(1, &awaited()); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it only adds speed.
    }
  }

  void AskToBeWoken() {
    using Promise = std::promise<void>;
    auto promise = std::make_unique<Promise>();
    ended_ = promise->get_future();
    const auto wake = [](cl_event /*event*/, cl_int /*status*/, void* owned) {
      const std::unique_ptr<Promise> given(static_cast<Promise*>(owned));
      given->set_value();
    };
    if (clSetEventCallback(event()(), CL_COMPLETE, wake, promise.get()) == CL_SUCCESS) {
      std::ignore = promise.release();
    }
  }

  bool HasEnded(double within_seconds) {
    const std::chrono::duration<double> limit(within_seconds);
    return ended_.wait_for(limit) == std::future_status::ready;
  }

  std::future<void> ended_;
  std::thread waiter_;
};

}  // namespace

const cl::CommandQueue& Commands::Other() {
  last_ = {};
  return queue_;
}

void Commands::Launch(const cl::Kernel& kernel, Grid grid) {
  const size_t items = grid.groups * grid.group_size;
  const size_t group_size = grid.group_size;
  last_ = {};
  RequireSuccess(clEnqueueNDRangeKernel(queue_(), kernel(), 1, nullptr, &items, &group_size, 0,
                                        nullptr, &last_()),
                 "clEnqueueNDRangeKernel");
  if (last_() != nullptr) unfenced_launches_.push_back(last_);
  // Windows' watchdog times a whole submission, and a screen waits for it.
  if (provider_.may_drive_display) queue_.flush();
}

// NVIDIA's driver hangs on a fill of 2 GiB or more (inducer/pyopencl#395, 2020). Version 580 keeps
// a fill's offset in 32 bits, and so faults or fills another place. Its copies are right.
void Commands::Fill(const cl::Buffer& buffer, uint64_t offset, uint64_t size, uint8_t value) {
  if (offset + size <= kGiB) {
    FillNearStart(buffer, offset, size, value);
    return;
  }
  const uint64_t piece = std::min(size, 16 * kMiB);
  const cl::Buffer filled(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, piece);
  FillNearStart(filled, 0, piece, value);
  for (uint64_t done = 0; done < size; done += piece) {
    Other().enqueueCopyBuffer(filled, buffer, 0, offset + done, std::min(piece, size - done));
  }
}

// Apple's driver drops a fill whose event nobody asked for, and reads the pattern after the call
// has returned.
void Commands::FillNearStart(const cl::Buffer& buffer, uint64_t offset, uint64_t size,
                             uint8_t value) {
  static constexpr auto kPatterns = [] {
    std::array<cl_uint, 256> patterns{};
    for (cl_uint byte = 0; byte < patterns.size(); ++byte) patterns[byte] = byte * 0x01010101;
    return patterns;
  }();
  if (size == 0) return;
  const size_t pattern_size = (offset | size) % sizeof(cl_uint) == 0 ? sizeof(cl_uint) : 1;
  last_ = {};
  RequireSuccess(clEnqueueFillBuffer(queue_(), buffer(), &kPatterns[value], pattern_size, offset,
                                     size, 0, nullptr, &last_()),
                 "clEnqueueFillBuffer");
}

void Commands::Read(const cl::Buffer& buffer, uint64_t offset, std::span<std::byte> bytes) {
  last_ = {};
  RequireSuccess(clEnqueueReadBuffer(queue_(), buffer(), CL_FALSE, offset, bytes.size(),
                                     bytes.data(), 0, nullptr, &last_()),
                 "clEnqueueReadBuffer");
}

void Commands::Follow(const Fence& fence) {
  const std::vector events{dynamic_cast<const OpenClFence&>(fence).event()};
  Other().enqueueBarrierWithWaitList(&events);
}

std::unique_ptr<Fence> Commands::Mark() {
  cl::Event event = std::exchange(last_, {});
  if (event() == nullptr) queue_.enqueueMarkerWithWaitList(nullptr, &event);
  queue_.flush();
  std::vector<cl::Event> launches = std::exchange(unfenced_launches_, {});
  if (provider_.type == KILN_TYPE_CPU) {
    return std::make_unique<CpuFence>(std::move(event), std::move(launches));
  }
  return std::make_unique<OpenClFence>(std::move(event), std::move(launches));
}

}  // namespace kiln::impl
