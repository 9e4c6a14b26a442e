#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/receipts.hpp"

namespace kiln {

class Context;

// The in-order queue that a context's buffers, and the kernels that work on them, share. It keeps
// the memory that queued work uses alive until that work is done.
class Queue {
 public:
  explicit Queue(const Context& context) : context_(context) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // Runs `work` while no other thread does, and then submits what it queued. A KILN_ERROR_DEVICE
  // counts as a fault of the device. The other methods are for use inside `work`.
  void WithLock(const std::function<void()>& work);

  // If `work` throws, this waits, so that no transfer outlives the caller's memory.
  void DrainOnFailure(const std::function<void()>& work);

  // Connects at first use. The host has none.
  Backend& backend();

  // From now on, the client may queue work of its own.
  void Share() { is_shared_ = true; }

  // Built once. `source` is an embedded OpenCL program.
  Program& Load(std::string_view source, const std::string& options);

  void Launch(Program& program, const std::string& kernel, Grid grid,
              std::span<const Argument> arguments);
  // Appends RECEIPT_PARAMETERS to the arguments. The next wait fails unless the kernel has signed
  // this many times.
  void LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                    std::initializer_list<Argument> arguments, uint32_t signatures);
  // For samples that such a launch leaves in the ledger.
  Receipts& receipts();

  // Keeps a copy of `bytes`, so the caller need not wait.
  void Upload(DeviceMemory& memory, std::span<const std::byte> bytes);

  // Waits for everything queued, and throws if any of it failed or was wrong.
  void Finish();
  // Reads and finishes. It also throws if the device's reads do not work.
  void Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes);
  // Reads from the start and finishes, for bytes that show by themselves whether they were read.
  void DownloadSelfChecking(const DeviceMemory& memory, std::span<std::byte> bytes);

  // Lets go of the memory of work that is done.
  void ReleaseFinished();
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
    std::vector<std::vector<std::byte>> uploads;
    std::vector<std::shared_ptr<const DeviceMemory>> memory;
  };

  struct Submission {
    std::unique_ptr<Fence> fence;
    Held held;
  };

  void Hold(const DeviceMemory* memory);
  const DeviceMemory& OpenLedger();
  void FinishWithLedger();
  void WaitForAll();
  void Submit(std::unique_ptr<Fence> fence);
  void WaitForRoom();
  void Drain() noexcept;
  // Runs `wait`, whose failure counts as reported.
  void Await(const std::function<void()>& wait);

  const Context& context_;
  std::mutex mutex_;
  std::unique_ptr<Backend> backend_;
  std::atomic<bool> is_connected_ = false;  // Read without the lock too.
  bool is_shared_ = false;
  std::map<std::pair<const char*, std::string>, std::unique_ptr<Program>> programs_;

  Receipts receipts_;
  std::shared_ptr<DeviceMemory> ledger_;
  bool is_ledger_open_ = false;

  bool has_unsubmitted_ = false;
  Held unsubmitted_;
  std::deque<Submission> in_flight_;
  uint64_t failures_ = 0;
  std::exception_ptr unreported_;  // A failure of queued work that Drain came upon.
};

}  // namespace kiln
