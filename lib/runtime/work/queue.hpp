#pragma once

#include <functional>
#include <mutex>

#include "runtime/faults/ledger.hpp"
#include "runtime/work/in_flight.hpp"
#include "runtime/work/side_queue.hpp"
#include "runtime/work/staging.hpp"

namespace kiln::impl {

class Context;

// The in-order queue that a context's buffers, and the kernels that work on them, share. It makes
// threads take turns, and turns launches and transfers into checked work for InFlight.
class Queue {
 public:
  Queue(const Context& context, InFlight::Connect connect);
  // A second queue on the same connection. `other` must stay locked for as long as this one lives.
  Queue(const Context& context, Queue& other);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() { in_flight_.Drain(); }

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] bool is_connected() const { return in_flight_.is_connected(); }
  // From now on, the client may queue work of its own.
  void Share() { in_flight_.Share(); }
  [[nodiscard]] bool is_shared() const { return in_flight_.is_shared(); }

  // Keeps other threads out of the queue. It fails if the queue cannot take work.
  [[nodiscard]] std::unique_lock<std::mutex> Lock(const Control& control);
  // Runs `work` under that lock, and then submits what it queued. A KILN_ERROR_DEVICE counts as a
  // fault of the device, and a hang ends the queue.
  void WithLock(const std::function<void()>& work, const Control& control = Control());

  // Whether a call that waits would have earlier work to wait for, or to report on. It may err
  // towards yes, and never waits.
  [[nodiscard]] bool MayHaveEarlierWork();

  // Tells the client of lent memory that finished work has let go. It never waits.
  void ReturnLoans() noexcept;
  // Waits until no queued work can touch this memory, whose only other owner is the caller. A later
  // call reports any failure.
  void WaitForUsersOf(const std::shared_ptr<DeviceMemory>& memory) noexcept;

  // The client's work in this queue may hold up work on another connection to the device. That
  // connection gives this fence to CountFrom, so that the delay is not taken for a hang.
  std::shared_ptr<Fence> ClientsWork();
  void CountFrom(std::function<std::shared_ptr<Fence>()> start) {
    in_flight_.CountFrom(std::move(start));
  }

  // All that follows needs the lock.

  // Runs work whose results can be thrown away, so `control` may interrupt it between launches. If
  // it throws, what it has queued is waited for, and no later wait reports on that.
  void Attempt(const std::function<void()>& work, const Control& control);

  // The first call connects to the device. The host has no backend.
  Backend& backend() { return in_flight_.backend(); }
  Ledger& ledger() { return ledger_; }

  // A shortage of memory fails this call, and not later work.
  std::shared_ptr<DeviceMemory> AllocateZeroed(uint64_t size);
  void ZeroAndWait(DeviceMemory& memory, uint64_t offset, uint64_t size);
  // The program lasts as long as the queue.
  Program& Load(const ProgramSpec& spec) { return in_flight_.Keep<Program>(backend().Load(spec)); }

  // Appends LAUNCH_PARAMETERS to the arguments. Long work is split, so that a slow device is not
  // taken for a hung one. Returns the number of launches.
  uint32_t Launch(Program& program, const std::string& kernel, Grid grid,
                  std::span<const Argument> arguments,
                  std::span<const DeviceMemory* const> addressed = {});
  // Appends RECEIPT_PARAMETERS instead. The next wait fails unless the kernel has signed this many
  // times, besides SIGN_LAUNCH.
  void LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                    std::vector<Argument> arguments, uint32_t signatures,
                    std::span<const DeviceMemory* const> addressed = {});
  // Gives what has been queued so far a time limit of its own.
  void Submit();

  void Clear(DeviceMemory& memory, uint64_t size);
  void Copy(const DeviceMemory& from, uint64_t offset, DeviceMemory& to, uint64_t size);

  struct WriteOptions {
    // Whether a part goes into the ledger, so that the next wait shows a lost write.
    bool has_echo = true;
    // Gets the count of bytes that are queued so far, between the blocks of a long write. What it
    // launches runs while the next blocks cross the bus.
    std::function<void(uint64_t sent)> meanwhile{};
  };
  // Both copy ordinary memory at once. Pinned memory is read where it lies, until WithLock returns.
  // Upload does not wait for earlier work, and Write may, to use less memory.
  void Upload(DeviceMemory& memory, std::span<const std::byte> bytes, const WriteOptions& options);
  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
             const WriteOptions& options);
  void Upload(DeviceMemory& memory, std::span<const std::byte> bytes) { Upload(memory, bytes, {}); }
  void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) {
    Write(memory, offset, bytes, {});
  }

  // Zeroed host memory that transfers need not copy. Unpin takes the lock itself.
  std::byte* Pin(uint64_t size) { return staging_->Pin(backend(), size); }
  void Unpin(const std::byte* start) noexcept;
  // Whether Download has the device write straight to these bytes, as it still may after a hang.
  [[nodiscard]] bool ReadsStraightInto(std::span<const std::byte> bytes) const;

  // Waits for everything queued, and throws if any of it failed or was wrong.
  void Finish();
  // Reads and finishes. It also throws if the device's reads do not work.
  void Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes);
  // Reads and finishes, for bytes that show by themselves whether they were read.
  void DownloadUnchecked(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes);

  // Whether a wait would have anything to report.
  [[nodiscard]] bool is_busy() const;
  // This grows whenever work fails or is cancelled, which may have lost what was on the device.
  [[nodiscard]] uint64_t failures() const { return failures_; }

 private:
  class ClientsFence;

  // A read on its way into pinned memory.
  struct Arrival {
    uint64_t offset;  // Where it starts in the device's memory.
    Staging::Slice slice;
    uint64_t piece = 0;
  };

  [[nodiscard]] bool MayPoll();
  void DrainOnFailure(const std::function<void()>& work);
  void DropIfHung();
  void LimitWorkInFlight();

  // One call of Upload or Write.
  struct Outgoing {
    DeviceMemory& memory;
    uint64_t offset;
    std::span<const std::byte> bytes;
    const WriteOptions& options;
    size_t most_blocks;  // It waits while so many blocks, or landings, are in use.
  };
  enum class Route : uint8_t { kInTurn, kAhead, kAheadFromClient };

  void Send(const Outgoing& write);
  void SendPinned(const Outgoing& write);
  void SendStaged(const Outgoing& write);
  // `block` is pinned, and has the write's bytes from `done` on.
  void SendBlock(const Outgoing& write, uint64_t done, std::span<const std::byte> block,
                 Route route);
  // Retires finished work, and waits for more while `is_full`.
  void MakeRoom(const std::function<bool()>& is_full);
  // No call may return while the bus still reads the client's memory.
  void WaitForClientsBytes();

  enum class Checks : uint8_t { kAll, kAfterFirstBlock };
  void Receive(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes,
               Checks checks);
  // Returns the same bytes, or those of a second read if these may never have been read.
  Staging::Slice Confirmed(const DeviceMemory& memory, const Arrival& first);

  void FinishWithLedger();
  void WaitForAll();
  // Runs `wait`. If that throws, the failure counts as reported, and later waits do not repeat it.
  void WaitAndReport(const std::function<void()>& wait);

  const Context& context_;
  std::mutex mutex_;
  InFlight in_flight_;
  std::shared_ptr<Staging> staging_;
  Ledger ledger_;
  SideQueue& side_ = in_flight_.Keep(std::make_shared<SideQueue>());
  std::unique_ptr<Fence> clients_bytes_;  // Behind this call's last read of the client's memory.

  const Control* interrupter_ = nullptr;  // Set during an Attempt that the client can cancel.
  bool has_waited_ = false;               // Whether the running call has waited for the queue.
  double unsubmitted_core_seconds_ = 0;
  uint64_t failures_ = 0;
};

}  // namespace kiln::impl
