#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/error.hpp"
#include "runtime/faults/receipts.hpp"
#include "runtime/work/in_flight.hpp"
#include "runtime/work/staging.hpp"

namespace kiln::impl {

class Context;

// The in-order queue that a context's buffers, and the kernels that work on them, share. No
// transfer is ever aimed at the caller's memory, so none can outlive a call that fails.
class Queue {
 public:
  using Connect = std::function<std::unique_ptr<Backend>()>;

  // It calls `connect` at first use.
  Queue(const Context& context, Connect connect);
  // Beside another queue, which must stay locked for as long as this one lives.
  Queue(const Context& context, Queue& other);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() { in_flight_.Drain(); }

  // Runs `work` while no other thread does, and then submits what it queued. A KILN_ERROR_DEVICE
  // counts as a fault of the device, and a hang ends the queue. The methods after WaitForUsersOf
  // are for use inside `work`.
  void WithLock(const std::function<void()>& work);

  // Tells the client of lent memory that finished work has let go. It takes the lock if that is
  // free, and never waits.
  void ReturnLoans() noexcept;
  // Waits until no queued work can touch this memory, which the caller alone owns besides. A later
  // call reports any failure.
  void WaitForUsersOf(const std::shared_ptr<DeviceMemory>& memory) noexcept;

  // If `work` throws, this waits for what it has queued.
  void DrainOnFailure(const std::function<void()>& work);

  // Connects at first use. The host has none.
  Backend& backend();

  // From now on, the client may queue work of its own.
  void Share() { in_flight_.Share(); }
  [[nodiscard]] bool is_shared() const { return in_flight_.is_shared(); }

  // For work on another connection to the device, which the client's work here may hold up: a
  // fence for InFlight::CountFrom. It needs no lock.
  std::shared_ptr<Fence> ClientsWork();
  void CountFrom(std::function<std::shared_ptr<Fence>()> start) {
    in_flight_.CountFrom(std::move(start));
  }

  // Fails here on a shortage, unless that would take a wait that the API does not need.
  std::shared_ptr<DeviceMemory> AllocateZeroed(uint64_t size);

  // Built once. `source` is an embedded program.
  Program& Load(const ProgramSpec& spec);

  // Appends LAUNCH_PARAMETERS to the arguments. Long work is split, so that a slow device is not
  // taken for a hung one. Returns the number of launches.
  uint32_t Launch(Program& program, const std::string& kernel, Grid grid,
                  std::span<const Argument> arguments,
                  std::span<const DeviceMemory* const> addressed = {});
  // Appends RECEIPT_PARAMETERS instead. The next wait fails unless the kernel has signed this many
  // times, besides SIGN_LAUNCH.
  void LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                    std::initializer_list<Argument> arguments, uint32_t signatures,
                    std::span<const DeviceMemory* const> addressed = {});
  // The word of the ledger at which the next such launch may leave a sample of this size.
  uint32_t PlaceSample(uint32_t words);
  // For that place, once the launch is queued.
  void ExpectSample(uint32_t words, Receipts::SampleCheck is_right);
  // What has been queued so far gets a time limit of its own.
  void Submit();

  // Whether a part of an upload goes into the ledger, so that the next wait shows a lost upload.
  enum class Echo : uint8_t { kYes, kNo };

  void Clear(DeviceMemory& memory, uint64_t size);
  // Takes a copy of `bytes`, so the caller need not wait.
  void Upload(DeviceMemory& memory, std::span<const std::byte> bytes, Echo echo = Echo::kYes);
  // The caller may free `bytes` once this returns. It may wait, to use less staging memory.
  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
             Echo echo = Echo::kYes);

  // Waits for everything queued, and throws if any of it failed or was wrong.
  void Finish();
  // Reads and finishes. It also throws if the device's reads do not work.
  void Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes);
  // Reads and finishes, for bytes that show by themselves whether they were read.
  void DownloadUnchecked(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes);

  // After a failure whose work will be repeated: no later wait reports it.
  void ForgetQueuedWork();

  // Whether a wait would have anything to report.
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] bool is_connected() const { return is_connected_; }
  [[nodiscard]] uint64_t failures() const { return failures_; }
  [[nodiscard]] const Context& context() const { return context_; }

 private:
  class ClientsFence;

  // A read on its way into staging memory.
  struct Arrival {
    uint64_t offset;  // In the device's memory.
    StagingPool::Slice slice;
    std::byte mark;  // What its first bytes were filled with.
    uint64_t piece = 0;
  };

  // The backend, for queueing work on `memory`.
  Backend& BeginWith(const DeviceMemory* memory);
  void DropIfHung();
  [[nodiscard]] bool may_poll() const;

  void WaitForClient();
  StagingPool::Slice Stage(uint64_t size);
  // Lets at most `most_blocks` of staging memory be in use.
  void WriteStaged(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                   Echo echo, size_t most_blocks);
  void Send(DeviceMemory& memory, uint64_t offset, const StagingPool::Slice& slice);
  void SendWithEcho(DeviceMemory& memory, uint64_t offset, const StagingPool::Slice& slice);
  void ExpectEcho(const DeviceMemory& memory, uint64_t offset, std::span<const std::byte> expected);
  Arrival StartRead(const DeviceMemory& memory, uint64_t offset, uint64_t size, std::byte mark);
  // Calls `finish` once the last block is on its way, and `take` for each block that has arrived.
  void ReadInBlocks(const DeviceMemory& memory, uint64_t offset, uint64_t size,
                    const std::function<void()>& finish,
                    const std::function<void(const Arrival&)>& take);
  // The same bytes, or those of a second read if these may never have been read.
  Arrival Confirmed(const DeviceMemory& memory, const Arrival& first);

  const DeviceMemory& OpenLedger();
  // Has the ledger read and judged once the work so far is done.
  void CollectLedger();
  void FinishWithLedger();

  void WaitForAll();
  // Runs `wait`, whose failure counts as reported.
  void Await(const std::function<void()>& wait);

  const Context& context_;
  Connect connect_;
  std::mutex mutex_;
  InFlight in_flight_;
  std::shared_ptr<StagingPool> staging_;
  std::atomic<bool> is_connected_ = false;  // Read without the lock too.
  std::map<std::pair<const char*, std::string>, std::shared_ptr<Program>> programs_;

  Receipts receipts_;
  std::shared_ptr<DeviceMemory> ledger_;
  bool is_ledger_open_ = false;

  bool has_waited_ = false;  // In this call of the client's.
  double unsubmitted_core_seconds_ = 0;
  uint64_t failures_ = 0;
};

}  // namespace kiln::impl
