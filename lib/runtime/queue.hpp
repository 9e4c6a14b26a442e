#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/error.hpp"
#include "runtime/backend.hpp"
#include "runtime/receipts.hpp"
#include "runtime/staging.hpp"

namespace kiln {

class Context;

// The in-order queue that a context's buffers, and the kernels that work on them, share. It keeps
// the memory that queued work uses alive until that work is done.
class Queue {
 public:
  explicit Queue(const Context& context)
      : context_(context), staging_(std::make_shared<StagingPool>()) {}
  // Beside another queue, which must stay locked for as long as this one lives.
  Queue(const Context& context, Queue& other)
      : context_(context), beside_(&other.backend()), staging_(other.staging_) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // Runs `work` while no other thread does, and then submits what it queued. A KILN_ERROR_DEVICE
  // counts as a fault of the device, and a hang ends the queue. The methods after ReturnLoans are
  // for use inside `work`.
  void WithLock(const std::function<void()>& work);

  // Tells the client of lent memory that finished work has let go. It takes the lock if that is
  // free, and never waits.
  void ReturnLoans() noexcept;

  // If `work` throws, this waits, so that no transfer outlives the caller's memory.
  void DrainOnFailure(const std::function<void()>& work);

  // Connects at first use. The host has none.
  Backend& backend();

  // From now on, the client may queue work of its own.
  void Share() { is_shared_ = true; }

  // Fails here on a shortage, unless that would take a wait that the API does not need.
  std::shared_ptr<DeviceMemory> AllocateZeroed(uint64_t size);

  // Built once. `source` is an embedded program.
  Program& Load(const ProgramSpec& spec);

  void Launch(Program& program, const std::string& kernel, Grid grid,
              std::span<const Argument> arguments,
              std::span<const DeviceMemory* const> addressed = {});
  // Appends RECEIPT_PARAMETERS to the arguments. The next wait fails unless the kernel has signed
  // this many times.
  void LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                    std::initializer_list<Argument> arguments, uint32_t signatures,
                    std::span<const DeviceMemory* const> addressed = {});
  // For samples that such a launch leaves in the ledger.
  Receipts& receipts();

  void Clear(DeviceMemory& memory, uint64_t size);
  // Takes a copy of `bytes`, so the caller need not wait.
  void Upload(DeviceMemory& memory, std::span<const std::byte> bytes);
  // The caller may free `bytes` once this returns. It may wait, to use less staging memory.
  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes);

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
  // What must outlive queued work.
  struct Held {
    std::vector<std::shared_ptr<StagingMemory>> staging;
    std::vector<std::shared_ptr<const DeviceMemory>> memory;
  };

  struct Submission {
    std::unique_ptr<Fence> fence;
    Held held;
  };

  void Hold(const DeviceMemory* memory);
  void WaitForClient();
  void WaitUnlessIdle();
  StagingPool::Slice Stage(uint64_t size);
  // Lets at most `most_blocks` of staging memory be in use.
  void WriteStaged(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                   size_t most_blocks);
  // Runs `wait` after the read is queued.
  void ReadThen(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes,
                const std::function<void()>& wait);

  const DeviceMemory& OpenLedger();
  void FinishWithLedger();

  void Submit();
  // Lets go of what the oldest submission holds.
  void Retire();
  void RetireFinished();
  void WaitForOldest();
  void WaitForAll();
  [[nodiscard]] double patience() const;
  void Drain() noexcept;
  void GiveUp(const Failure& hang);
  // Runs `wait`, whose failure counts as reported.
  void Await(const std::function<void()>& wait);

  const Context& context_;
  Backend* beside_ = nullptr;
  std::mutex mutex_;
  std::shared_ptr<Backend> backend_;
  std::shared_ptr<StagingPool> staging_;
  std::atomic<bool> is_connected_ = false;  // Read without the lock too.
  bool is_shared_ = false;
  std::map<std::pair<const char*, std::string>, std::unique_ptr<Program>> programs_;

  Receipts receipts_;
  std::shared_ptr<DeviceMemory> ledger_;
  bool is_ledger_open_ = false;

  bool has_waited_ = false;  // In this call of the client's.
  bool has_unsubmitted_ = false;
  Held unsubmitted_;
  std::deque<Submission> in_flight_;
  uint64_t failures_ = 0;
  std::exception_ptr unreported_;  // A failure of queued work that Drain came upon.
  // Released once the lock is free, since the client's callback may call Kiln.
  std::vector<std::shared_ptr<Loan>> finished_loans_;
  bool is_hung_ = false;
};

}  // namespace kiln
