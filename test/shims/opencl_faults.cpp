#include "shims/opencl_faults.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "shims/next.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_compiler.hpp"
#include "shims/opencl_disguise.hpp"

namespace kiln::test {
namespace {

using Kind = Fault::Kind;

Fault FromEnvironment() {
  const char* const value = std::getenv("SHIM_FAULT");
  const std::string name = value != nullptr ? value : "";
  if (name == "zeros") return {.kind = Kind::kZeros};
  return {.kind = name == "build" ? Kind::kBuild : Kind::kNone};
}

struct State {
  Fault fault = FromEnvironment();
  uint64_t batches_begun = 0;
  uint64_t injected = 0;
  Calls calls;
  Spoiler spoil;
  size_t spoilt_argument = 0;
  std::map<uint32_t, uint64_t> contexts;
  std::span<const std::byte> counted_memory;
  cl_command_queue kernels_queue = nullptr;
};

std::mutex state_mutex;
State state;
cl_event doomed_event = nullptr;
// Of the latest read, until the library has seen it complete. A batch of labels ends with one.
cl_event unseen_read = nullptr;
thread_local std::array<cl_mem, 32> arguments;

uint32_t IndexOf(cl_device_id device) {
  cl_platform_id platform = nullptr;
  clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), static_cast<void*>(&platform),
                  nullptr);
  std::array<cl_device_id, 8> devices{};
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
  return static_cast<uint32_t>(std::ranges::find(devices, device) - devices.begin());
}

// The fault that applies to this command.
Fault Active(cl_command_queue queue, bool begins_batch) {
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&device),
                        nullptr);
  const std::scoped_lock lock(state_mutex);
  const Fault& fault = state.fault;
  if (fault.kind == Kind::kNone || IndexOf(device) != fault.device) return {};
  if (begins_batch) ++state.batches_begun;
  if (state.batches_begun <= fault.first_batch ||
      state.batches_begun > fault.first_batch + fault.batches ||
      (fault.kind == Kind::kOutOfMemory && state.calls.allocated <= fault.memory)) {
    return {};
  }
  if (begins_batch) ++state.injected;
  return fault;
}

void Count(uint64_t Calls::* kind, uint64_t more = 1) {
  const std::scoped_lock lock(state_mutex);
  state.calls.*kind += more;
}

void CountLaunch(cl_command_queue queue) {
  const std::scoped_lock lock(state_mutex);
  ++state.calls.launches;
  state.kernels_queue = queue;
}

void CountTransfer(cl_command_queue queue, const void* host, size_t size) {
  const std::scoped_lock lock(state_mutex);
  const std::span memory = state.counted_memory;
  if (host >= memory.data() && host < memory.data() + memory.size())
    state.calls.bytes_of_memory += size;
  if (state.kernels_queue != nullptr && queue != state.kernels_queue)
    state.calls.bytes_beside_kernels += size;
}

void CountBatch() {
  const std::scoped_lock lock(state_mutex);
  ++state.calls.batches;
  if (unseen_read == nullptr) ++state.calls.dry_starts;
}

// It waits for an event that nobody sets, and so does all that follows it in the queue.
cl_int EnqueueEndlessWork(cl_command_queue queue, cl_event* event) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                        nullptr);
  cl_event never = clCreateUserEvent(context, nullptr);
  return clEnqueueMarkerWithWaitList(queue, 1, &never, event);
}

void SpoilState(cl_command_queue queue, cl_mem buffer, const Fault& fault) {
  size_t size = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  std::vector<uint8_t> bytes(size);
  NEXT(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr);
  const uint64_t stride = fault.kind == Kind::kWrongBatch ? 1 : fault.lanes;
  for (uint64_t label = fault.lane; label < size / 128; label += stride) bytes[label * 128] ^= 1;
  NEXT(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr);
}

void AfterChosenKernel(cl_command_queue queue) {
  Count(&Calls::launches_of_kernel);
  if (!state.spoil) return;
  cl_mem buffer = arguments.at(state.spoilt_argument);
  size_t size = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  std::vector<uint32_t> words(size / 4);
  size = 4 * words.size();
  NEXT(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, size, words.data(), 0, nullptr, nullptr);
  state.spoil(words, std::bit_cast<std::array<uint64_t, 32>>(arguments));
  NEXT(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, size, words.data(), 0, nullptr, nullptr);
}

void ClearLastBit(cl_command_queue queue, cl_mem buffer) {
  size_t size = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  uint8_t byte = 0;
  NEXT(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, size - 1, 1, &byte, 0, nullptr, nullptr);
  byte &= 0x7f;
  NEXT(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, size - 1, 1, &byte, 0, nullptr, nullptr);
}

}  // namespace

void Inject(const Fault& fault) {
  const std::scoped_lock lock(state_mutex);
  state = {};
  state.fault = fault;
}

void CountLaunchesOf(const char* kernel) { Inject({.kernel = kernel}); }

void CountTransfersOf(std::span<const std::byte> memory) {
  Inject({});
  const std::scoped_lock lock(state_mutex);
  state.counted_memory = memory;
}

void SpoilAfter(const char* kernel, size_t argument, Spoiler spoil) {
  CountLaunchesOf(kernel);
  state.spoil = std::move(spoil);
  state.spoilt_argument = argument;
}

Fault InjectedFault() {
  const std::scoped_lock lock(state_mutex);
  return state.fault;
}

void FailLaunches(int code) {
  Inject({.kind = Kind::kLost, .code = code});
  const std::scoped_lock lock(state_mutex);
  state.batches_begun = 1;
}

Calls CallsSeen() {
  const std::scoped_lock lock(state_mutex);
  return state.calls;
}

uint64_t FaultsInjected() {
  const std::scoped_lock lock(state_mutex);
  return state.injected;
}

uint64_t ContextsOpened(uint32_t device) {
  const std::scoped_lock lock(state_mutex);
  return state.contexts[device];
}

}  // namespace kiln::test

using namespace kiln::test;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* error) {
  {
    const std::scoped_lock lock(state_mutex);
    ++state.contexts[IndexOf(*devices)];
    state.calls.allocated = 0;
  }
  return NEXT(clCreateContext)(properties, count, devices, notify, data, error);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* error) {
  const std::scoped_lock lock(state_mutex);
  if (state.fault.kind == Kind::kNoLargeBuffers && size > state.fault.memory) {
    *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  if ((flags & CL_MEM_READ_ONLY) == 0 || host == nullptr)
    state.calls.allocated += size;  // Not views.
  return NEXT(clCreateBuffer)(context, flags, size, host, error);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** sources,
                                     const size_t* lengths, cl_int* error) {
  const std::scoped_lock lock(state_mutex);
  const char* broken = "kernel void k() { undeclared_by_the_shim = 1; }";
  return state.fault.kind == Kind::kBuild && std::strstr(*sources, state.fault.kernel) != nullptr
             ? NEXT(clCreateProgramWithSource)(context, 1, &broken, nullptr, error)
             : NEXT(clCreateProgramWithSource)(context, count, sources, lengths, error);
}

cl_int clFlush(cl_command_queue queue) {
  static const auto next = NEXT(clFlush);
  Count(&Calls::flushes);
  return next(queue);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void* to, size_t* size) {
  static const auto next = NEXT(clGetEventInfo);
  const cl_int result = next(event, name, capacity, to, size);
  const std::scoped_lock lock(state_mutex);
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || to == nullptr) return result;
  if (*static_cast<cl_int*>(to) == CL_COMPLETE && event == unseen_read) unseen_read = nullptr;
  cl_command_type type = 0;
  next(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  if (state.fault.kind == Kind::kKilled && type == CL_COMMAND_NDRANGE_KERNEL) {
    *static_cast<cl_int*>(to) = CL_INVALID_COMMAND_QUEUE;
  } else if (state.fault.kind == Kind::kLateFailure) {
    doomed_event = event;
    *static_cast<cl_int*>(to) = CL_RUNNING;
  } else if (event == doomed_event) {
    doomed_event = nullptr;
    *static_cast<cl_int*>(to) = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  return result;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  static const auto next = NEXT(clSetKernelArg);
  if (index < arguments.size() && size == sizeof(cl_mem)) {
    arguments.at(index) = *static_cast<const cl_mem*>(value);
  }
  const std::optional<cl_uint> turns = BrokenOffLoop(kernel, index);
  return next(kernel, index, size, turns ? &*turns : value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  CountLaunch(queue);
  if (*local > KernelGroupLimit()) return CL_INVALID_WORK_GROUP_SIZE;
  if (CompileAtLaunch(kernel, queue)) return CL_SUCCESS;
  if (Strikes(Breakdown::Kind::kLost)) return CL_DEVICE_NOT_AVAILABLE;
  if (Strikes(Breakdown::Kind::kHung)) return EnqueueEndlessWork(queue, event);
  DelayIfStruck(Breakdown::Kind::kLate, queue);
  const size_t items =
      Strikes(Breakdown::Kind::kCutShort) ? *global / *local / 2 * *local : *global;
  if (items == 0 || Strikes(Breakdown::Kind::kSkipped)) {
    return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  }
  std::array<char, 64> text{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, text.size(), text.data(), nullptr);
  const std::string_view name = text.data();
  const Fault injected = InjectedFault();
  if (injected.kind == Kind::kSkipped && name == injected.kernel) {
    return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  }
  const Fault fault = Active(queue, false);
  if (fault.kind == Kind::kLost) return fault.code;
  if (fault.kind == Kind::kOutOfMemory) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (fault.kind == Kind::kStuckBit && name == "test_memory") ClearLastBit(queue, arguments[7]);
  if (name == "finish") {
    Count(&Calls::labels, items);
    if (fault.kind == Kind::kHung) return EnqueueEndlessWork(queue, event);
    if (fault.kind == Kind::kStale) return CL_SUCCESS;
    if (fault.kind == Kind::kSlow) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (fault.kind == Kind::kWrongLane || fault.kind == Kind::kWrongBatch) {
      SpoilState(queue, arguments[1], fault);
    }
  }
  const cl_int result = NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, &items,
                                                     local, waits, wait_list, event);
  if (name == injected.kernel) AfterChosenKernel(queue);
  return result;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* from, cl_uint waits, const cl_event* wait_list,
                            cl_event* event) {
  // A batch begins with the upload of its key and positions.
  constexpr size_t kKeyBytes = 64;
  Active(queue, size > kKeyBytes);
  if (size > kKeyBytes) CountBatch();
  CountTransfer(queue, from, size);
  if (Strikes(Breakdown::Kind::kLostWrite)) {
    return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  }
  DelayIfStruck(Breakdown::Kind::kLateTransfer, queue);
  return NEXT(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, size, from, waits, wait_list,
                                    event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* to, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  Count(&Calls::reads);
  CountTransfer(queue, to, size);
  if (Strikes(Breakdown::Kind::kLost)) return CL_DEVICE_NOT_AVAILABLE;
  if (Strikes(Breakdown::Kind::kStale)) return CL_SUCCESS;
  DelayIfStruck(Breakdown::Kind::kLateTransfer, queue);
  if (Active(queue, false).kind == Kind::kZeros || Strikes(Breakdown::Kind::kZeros)) {
    std::memset(to, 0, size);
    return CL_SUCCESS;
  }
  const cl_int result =
      NEXT(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, to, waits, wait_list, event);
  const std::scoped_lock lock(state_mutex);
  if (event != nullptr) unseen_read = *event;
  return result;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint waits,
                           const cl_event* wait_list, cl_event* event) {
  // As Apple's driver does.
  if (event == nullptr && std::getenv("SHIM_GPU") != nullptr) return CL_SUCCESS;
  // As NVIDIA's does.
  if (offset / pattern_size > INT32_MAX && std::getenv("SHIM_GPU") != nullptr) return CL_SUCCESS;
  return NEXT(clEnqueueFillBuffer)(queue, buffer, pattern, pattern_size, offset, size, waits,
                                   wait_list, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  Count(&Calls::copies);
  return NEXT(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, waits, wait_list,
                                   event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
