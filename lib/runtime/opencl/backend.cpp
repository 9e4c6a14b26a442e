#include <future>
#include <map>
#include <utility>

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "runtime/opencl/memory.hpp"
#include "runtime/opencl/opencl.hpp"
#include "runtime/opencl/program.hpp"

namespace kiln {
namespace {

kiln_status StatusOf(cl_int code) {
  if (IsShortage(code)) return KILN_ERROR_OUT_OF_MEMORY;
  // Some drivers finish compiling, or find that a kernel does not fit, only at its first use.
  const bool refused = code == CL_INVALID_KERNEL || code == CL_INVALID_PROGRAM_EXECUTABLE ||
                       code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE;
  return refused ? KILN_ERROR_BUILD : KILN_ERROR_DEVICE;
}

auto Translated(const auto& call) {
  try {
    return call();
  } catch (const cl::Error& error) {
    throw Failure(StatusOf(error.err()), Describe(error));
  }
}

const cl::Buffer& BufferOf(const DeviceMemory& memory) {
  return static_cast<const OpenClMemory&>(memory).buffer;
}

// Mapping a CL_MEM_ALLOC_HOST_PTR buffer is OpenCL's way to get pinned memory.
class OpenClStaging final : public StagingMemory {
 public:
  OpenClStaging(const cl::Context& context, const cl::CommandQueue& queue, uint64_t size)
      : queue_(queue),
        buffer_(context, CL_MEM_ALLOC_HOST_PTR, size),
        data_(queue.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size)) {}
  ~OpenClStaging() override {
    clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
    clFinish(queue_());
  }

  [[nodiscard]] void* data() const override { return data_; }

 private:
  const cl::CommandQueue& queue_;
  cl::Buffer buffer_;
  void* data_;
};

class OpenClFence final : public Fence {
 public:
  // `last` is the event of the latest command, or null.
  OpenClFence(const cl::CommandQueue& queue, bool is_cpu, std::vector<cl::Event> launches,
              cl::Event last)
      : is_cpu_(is_cpu), launches_(std::move(launches)), event_(std::move(last)) {
    if (event_() == nullptr) queue.enqueueMarkerWithWaitList(nullptr, &event_);
    queue.flush();
  }

  bool Reached() override {
    return Translated([&] {
      if (!IsComplete(event_)) return false;
      // A marker need not share the fate of a kernel that was killed before it.
      for (const cl::Event& launch : std::exchange(launches_, {})) IsComplete(launch);
      // Only a wait is specified to make results visible; by now it returns at once.
      event_.wait();
      return true;
    });
  }

  // A CPU driver sleeps while it waits, and wakes us sooner than polling would.
  void Wait() override {
    if (is_cpu_) {
      Translated([&] { event_.wait(); });
      Reached();  // For the failure of a launch.
    } else {
      Fence::Wait();
    }
  }

  // Intel's CPU runtime keeps one of its cores for a thread that waits, and idles it while we poll.
  void WaitOrCancel(const Control& control) override {
    if (is_cpu_ && !waiter_.valid() && !Reached()) {
      waiter_ = std::async(std::launch::async, [this] { clWaitForEvents(1, &event_()); });
    }
    Fence::WaitOrCancel(control);
  }

 private:
  static bool IsComplete(const cl::Event& event) {
    const cl_int state = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (state < 0) throw cl::Error(state, "queued work");
    return state == CL_COMPLETE;
  }

  bool is_cpu_;
  std::vector<cl::Event> launches_;
  cl::Event event_;
  std::future<void> waiter_;
};

// Where a backend's programs put their launches.
struct LaunchQueue {
  cl::CommandQueue queue;
  // Windows' watchdog times a whole submission, and a screen waits for it.
  bool submits_singly;
  std::vector<cl::Event> unfenced{};
  // Null once anything else has been queued. A fence can use it, and spare the driver a marker.
  cl::Event last_launch{};
};

class OpenClProgram final : public Program {
 public:
  OpenClProgram(cl::Program program, LaunchQueue& launches)
      : program_(std::move(program)), launches_(launches) {}

  void Launch(const std::string& name, Grid grid, std::span<const Argument> arguments) override {
    const cl::Kernel& kernel = Prepared(name, arguments);
    Translated([&] {
      const size_t items = grid.groups * grid.group_size;
      const size_t group_size = grid.group_size;
      cl_event event = nullptr;
      const cl_int result = clEnqueueNDRangeKernel(launches_.queue(), kernel(), 1, nullptr, &items,
                                                   &group_size, 0, nullptr, &event);
      if (result != CL_SUCCESS) throw cl::Error(result, "clEnqueueNDRangeKernel");
      launches_.last_launch = cl::Event(event);
      if (event != nullptr) launches_.unfenced.push_back(launches_.last_launch);
      if (launches_.submits_singly) launches_.queue.flush();
    });
  }

 private:
  const cl::Kernel& Prepared(const std::string& name, std::span<const Argument> arguments) {
    cl_uint bound = 0;
    try {
      cl::Kernel& kernel = kernels_.try_emplace(name, program_, name.c_str()).first->second;
      for (; bound < arguments.size(); ++bound) {
        std::visit([&](auto value) { Bind(kernel, bound, value); }, arguments[bound]);
      }
      return kernel;
    } catch (const cl::Error& error) {
      const std::string part = kernels_.contains(name) ? fmt::format("argument {} of ", bound) : "";
      Fail(StatusOf(error.err()), "{}, for {}the kernel {}", Describe(error), part, name);
    }
  }

  static void Bind(cl::Kernel& kernel, cl_uint index, std::integral auto value) {
    kernel.setArg(index, value);
  }
  static void Bind(cl::Kernel& kernel, cl_uint index, const DeviceMemory* memory) {
    kernel.setArg(index, memory != nullptr ? BufferOf(*memory) : cl::Buffer());
  }

  cl::Program program_;
  LaunchQueue& launches_;
  std::map<std::string, cl::Kernel> kernels_;
};

class OpenClBackend final : public Backend {
 public:
  using Programs = std::map<std::pair<const char*, std::string>, cl::Program>;

  OpenClBackend(const Provider& provider, const Cache& cache, const Logger& log,
                cl::CommandQueue queue,
                std::shared_ptr<Programs> programs = std::make_shared<Programs>())
      : provider_(provider),
        is_cpu_(provider.type == KILN_TYPE_CPU),
        cache_(cache),
        log_(log),
        device_(queue.getInfo<CL_QUEUE_DEVICE>()),
        context_(queue.getInfo<CL_QUEUE_CONTEXT>()),
        queue_(std::move(queue)),
        launches_{queue_, provider.may_drive_display},
        programs_(std::move(programs)) {}

  [[nodiscard]] std::unique_ptr<Backend> WithAnotherQueue() const {
    return std::make_unique<OpenClBackend>(provider_, cache_, log_,
                                           cl::CommandQueue(context_, device_), programs_);
  }

  [[nodiscard]] void* handle() const override { return queue_(); }

  std::unique_ptr<Program> Load(std::string_view image, const std::string& options) override {
    return Translated([&] {
      cl::Program& program = (*programs_)[{image.data(), options}];
      if (program() == nullptr)
        program = BuildProgram(context_, device_, image, options, cache_, log_);
      return std::make_unique<OpenClProgram>(program, launches_);
    });
  }

  std::unique_ptr<DeviceMemory> Allocate(uint64_t size) override {
    std::unique_ptr<DeviceMemory> memory = AllocateLazily(size);
    if (!TakesOwnPages(size)) {
      Clear(*memory, size);
      Mark()->Wait();
    }
    return memory;
  }

  std::unique_ptr<DeviceMemory> AllocateLazily(uint64_t size) override {
    return Translated([&] {
      auto memory = std::make_unique<OpenClMemory>();
      memory->buffer =
          TakesOwnPages(size) ? OnOwnPages(size) : cl::Buffer(context_, CL_MEM_READ_WRITE, size);
      return memory;
    });
  }

  std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size) override {
    return Translated(
        [&] { return std::make_unique<OpenClStaging>(context_, ForTransfer(), size); });
  }

  std::unique_ptr<DeviceMemory> View(std::span<const std::byte> bytes) override {
    return Translated([&] {
      auto memory = std::make_unique<OpenClMemory>();
      memory->queue = queue_;
      memory->buffer = cl::Buffer(context_, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, bytes.size(),
                                  const_cast<std::byte*>(bytes.data()));
      return memory;
    });
  }

  // In pieces: NVIDIA's driver hangs on a fill of 2 GiB or more (inducer/pyopencl#395, 2020).
  void Clear(DeviceMemory& memory, uint64_t size) override {
    Translated([&] {
      for (uint64_t offset = 0; offset < size; offset += kGiB) {
        ForTransfer().enqueueFillBuffer(BufferOf(memory), cl_uchar{0}, offset,
                                        std::min(kGiB, size - offset));
      }
    });
  }

  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) override {
    Translated([&] {
      ForTransfer().enqueueWriteBuffer(BufferOf(memory), CL_FALSE, offset, bytes.size(),
                                       bytes.data());
    });
  }

  void Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) override {
    Translated([&] {
      ForTransfer().enqueueReadBuffer(BufferOf(memory), CL_FALSE, offset, bytes.size(),
                                      bytes.data());
    });
  }

  std::unique_ptr<Fence> Mark() override {
    return Translated([&] { return FenceAfter(std::exchange(launches_.last_launch, {})); });
  }

  std::unique_ptr<Fence> ReadAndMark(const DeviceMemory& memory,
                                     std::span<std::byte> bytes) override {
    return Translated([&] {
      cl::Event read;
      const cl_int result = clEnqueueReadBuffer(ForTransfer()(), BufferOf(memory)(), CL_FALSE, 0,
                                                bytes.size(), bytes.data(), 0, nullptr, &read());
      if (result != CL_SUCCESS) throw cl::Error(result, "clEnqueueReadBuffer");
      return FenceAfter(std::move(read));
    });
  }

  void Drain() noexcept override {
    clFinish(queue_());
    launches_.last_launch = {};
  }

 private:
  const cl::CommandQueue& ForTransfer() {
    launches_.last_launch = {};
    return queue_;
  }

  std::unique_ptr<Fence> FenceAfter(cl::Event last) {
    return std::make_unique<OpenClFence>(queue_, is_cpu_, std::exchange(launches_.unfenced, {}),
                                         std::move(last));
  }

  // Our own pages can be huge ones, which spares random reads most of their TLB misses.
  [[nodiscard]] bool TakesOwnPages(uint64_t size) const {
    return is_cpu_ && size >= kMiB && Pages::MayBeHuge();
  }

  // The pages last as long as the buffer, which queued work or a client may keep alive.
  cl::Buffer OnOwnPages(uint64_t size) {
    auto pages = std::make_unique<Pages>(size);
    cl::Buffer buffer(context_, CL_MEM_USE_HOST_PTR, size, pages->data());
    buffer.setDestructorCallback(
        [](cl_mem /*buffer*/, void* owned) { delete static_cast<Pages*>(owned); }, pages.get());
    std::ignore = pages.release();
    return buffer;
  }

  const Provider& provider_;
  bool is_cpu_;
  const Cache& cache_;
  const Logger& log_;
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  LaunchQueue launches_;
  std::shared_ptr<Programs> programs_;
};

}  // namespace

std::unique_ptr<Backend> ConnectOpenCl(const Provider& provider, const Cache& cache,
                                       const Logger& log, _cl_command_queue* client_queue) {
  return Translated([&] {
    const cl::Device device(static_cast<cl_device_id>(provider.opencl_device), true);
    return std::make_unique<OpenClBackend>(provider, cache, log,
                                           client_queue != nullptr
                                               ? cl::CommandQueue(client_queue, true)
                                               : cl::CommandQueue(cl::Context(device), device));
  });
}

std::unique_ptr<Backend> ConnectOpenClBeside(const Backend& other) {
  return Translated([&] { return static_cast<const OpenClBackend&>(other).WithAnotherQueue(); });
}

}  // namespace kiln
