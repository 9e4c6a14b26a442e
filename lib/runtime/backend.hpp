// The seam between families and device APIs: one in-order queue on one device.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "core/control.hpp"
#include "core/error.hpp"
#include "kiln/kiln.h"
#include "runtime/programs/program.hpp"

namespace kiln::impl {

enum class Api : uint8_t { kOpenCl, kCuda };

// Anything that a backend hands out. It must outlive the queued work that uses it.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

// Stands for memory that the client lent. When its last owner lets go, the client is told.
class Loan {
 public:
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (release_ != nullptr) release_(user_data_);
  }

  // Call it once nothing can fail any more: a call that fails has borrowed nothing.
  void Begin(kiln_release_callback release, void* user_data) {
    release_ = release;
    user_data_ = user_data;
  }
  // Without a callback, the client takes the memory back as soon as its call or its handle has
  // ended.
  [[nodiscard]] bool has_callback() const { return release_ != nullptr; }

 private:
  kiln_release_callback release_ = nullptr;
  void* user_data_ = nullptr;
};

// The place of a byte. Addresses can be compared even where two buffers share memory.
struct Address {
  static Address Of(const void* pointer) { return {.byte = reinterpret_cast<uintptr_t>(pointer)}; }

  // In an absolute address, `byte` is a pointer's value.
  [[nodiscard]] bool is_absolute() const { return allocation == 0; }
  Address operator+(uint64_t bytes) const { return {allocation, byte + bytes}; }
  auto operator<=>(const Address&) const = default;

  uintptr_t allocation = 0;  // A driver's handle, where the driver hides the address.
  uint64_t byte = 0;
};

struct DeviceMemory : Resource, std::enable_shared_from_this<DeviceMemory> {
  Address start;                  // If it is absolute, kernels can reach the memory by that number.
  std::shared_ptr<Loan> loan;     // Null unless the memory is the client's.
  std::byte* in_place = nullptr;  // Null unless kernels work on these very bytes of the host's.
  std::shared_ptr<const void> owner;  // Keeps the bytes behind a Backend::View alive.
};

// Host memory that transfers can use without blocking the caller.
class StagingMemory : public Resource {
 public:
  [[nodiscard]] virtual std::span<std::byte> bytes() const = 0;
};

// A device that never finishes its work. No API can cancel that work, so Kiln walks away from it.
class Hang : public Failure {
 public:
  explicit Hang(const std::string& message) : Failure(KILN_ERROR_DEVICE, message) {}
};

inline bool IsHang(const Failure& failure) {
  return dynamic_cast<const Hang*>(&failure) != nullptr;
}

// Seconds to wait for work whose time cannot be predicted. Some drivers compile at a first launch.
inline constexpr double kUsualPatience = 120;

// Returns KILN_DEVICE_TIMEOUT if the user has set it, or else `seconds`. Fails on a bad setting.
double PatienceOr(double seconds);

// A point in the queue.
class Fence : public Resource {
 public:
  // Throws if the work before it failed.
  virtual bool Reached() = 0;
  // Throws a Hang after `patience` seconds, and KILN_ERROR_CANCELLED as soon as it is cancelled.
  // The time before `start` is reached does not count.
  void Wait(double patience, const Control& control = Control(), Fence* start = nullptr);
  // The fence of hung work is never destroyed, and gets this call in place of its destructor.
  virtual void Abandon() noexcept {}

 protected:
  // For so long a wait polls without a pause. A sleep takes at least 57 microseconds, which would
  // add over a twentieth to any shorter wait.
  [[nodiscard]] virtual double spin_seconds() const { return 1e-3; }
  // The pause between two later polls. It may end early if the fence is reached.
  virtual void Sleep(double seconds);
};

// A null DeviceMemory is a null pointer in the kernel. An int or a float goes as its bits.
using Argument = std::variant<const DeviceMemory*, uint32_t, uint64_t>;

struct Grid {
  uint64_t groups;
  uint32_t group_size;
  uint32_t shared_bytes = 0;  // CUDA's dynamic shared memory. OpenCL kernels declare their own.
  // Roughly how long one core of a processor would take for the grid. Queue splits work by this.
  double core_seconds = 0;
  uint64_t first_group =
      0;  // Where Queue's launch begins, if an earlier one did the groups before.
};

class Program : public Resource {
 public:
  // `addressed` is memory that the kernel reaches by absolute addresses, and not as an argument.
  virtual void Launch(const std::string& kernel, Grid grid, std::span<const Argument> arguments,
                      std::span<const DeviceMemory* const> addressed) = 0;
  // The largest work-group of each kernel, which may be less than the device's. Empty if the
  // compiler had to fit the kernels to their launches.
  [[nodiscard]] virtual std::map<std::string, uint64_t> GroupLimits() const { return {}; }
};

// Transfers and launches return at once. Only one thread may use a backend at a time. Failures are
// thrown as KILN_ERROR_OUT_OF_MEMORY, KILN_ERROR_BUILD or KILN_ERROR_DEVICE.
class Backend : public Resource {
 public:
  // The driver's name for the queue.
  [[nodiscard]] virtual void* handle() const = 0;
  // The new backend shares this one's built programs, and may use its staging memory.
  [[nodiscard]] virtual std::unique_ptr<Backend> WithAnotherQueue() const = 0;
  // Fails if the client has put its queue in a state in which work would not run.
  virtual void RequireRunning() const {}

  // Builds the program, unless this connection has built it before.
  virtual std::unique_ptr<Program> Load(const ProgramSpec& spec) = 0;

  // Drivers allocate lazily, so a shortage may show only when work first touches the memory.
  virtual std::unique_ptr<DeviceMemory> Allocate(uint64_t size) = 0;
  // Whether many small buffers are best made as parts of a few large ones.
  [[nodiscard]] virtual bool ProfitsFromSlabs() const { return false; }
  // The zeroing may be queued work.
  virtual std::unique_ptr<DeviceMemory> AllocateZeroed(uint64_t size) = 0;
  // Host memory that kernels work on in place. Null where the device would work on a copy.
  virtual std::unique_ptr<DeviceMemory> AllocateInPlace(uint64_t /*size*/) { return nullptr; }
  virtual std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size) = 0;
  // Whether the driver knows all of these bytes to be pinned, by whoever that was.
  [[nodiscard]] virtual bool IsPinned(std::span<const std::byte> /*bytes*/) const { return false; }

  // Lets kernels read host memory, which a driver may copy at any time. So the caller must give the
  // result an `owner`. Null where the API cannot.
  virtual std::unique_ptr<DeviceMemory> View(std::span<const std::byte> /*bytes*/) {
    return nullptr;
  }
  // Lets kernels work on host memory in place. The result may start a little before `bytes`. Null
  // where the device would work on a copy.
  virtual std::unique_ptr<DeviceMemory> Borrow(std::span<std::byte> /*bytes*/) { return nullptr; }

  virtual void Fill(DeviceMemory& memory, uint64_t offset, uint64_t size, uint8_t value) = 0;
  virtual void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) = 0;
  virtual void Copy(const DeviceMemory& from, uint64_t from_offset, DeviceMemory& to,
                    uint64_t to_offset, uint64_t size) = 0;

  // Submits everything queued so far, and returns a fence behind it.
  virtual std::unique_ptr<Fence> Mark() = 0;
  // Has later work wait for a fence of another queue on this connection.
  virtual void Follow(const Fence& fence) = 0;

  // Waits without limit for the queue to empty. It is the last resort when Mark fails.
  virtual void Drain() noexcept = 0;
  // After a hang, nothing of this connection's may be freed, since freeing might never return.
  virtual void Abandon() noexcept = 0;
};

class Context;

// An OpenCL queue or a CUDA stream of the client's, which has been checked.
struct ClientQueue {
  uint32_t provider;
  Api api;
  std::function<std::unique_ptr<Backend>(const Context&)> connect;
};

}  // namespace kiln::impl
