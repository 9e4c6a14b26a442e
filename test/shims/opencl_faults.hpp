// A shim in front of the OpenCL loader that makes a sound device misbehave. Tests link it; tools
// preload it, with SHIM_FAULT=zeros or SHIM_FAULT=build in the environment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <span>

namespace kiln::test {

struct Fault {
  enum class Kind : uint8_t {
    kNone,
    kZeros,           // Reads give zeros.
    kStale,           // The last kernel does not run, so the previous output stays.
    kSkipped,         // Launches of `kernel` do nothing, in any family.
    kWrongLane,       // One lane's ROMix is wrong, under a valid seal.
    kWrongBatch,      // Every lane's is.
    kStuckBit,        // One bit of the first scratch buffer is always 0.
    kLost,            // Launches fail with `code`.
    kOutOfMemory,     // Buffers are created, but launches fail while they exceed `memory`.
    kNoLargeBuffers,  // Buffers beyond `memory` cannot be created.
    kBuild,           // The source does not compile.
    kRefused,         // Programs built with `option` do not compile.
    kMiscompiled,     // Their kernels do nothing.
    kSlow,            // Each batch takes 20 ms longer.
    kLateFailure,     // An event seems to be running; after the next Inject, it has failed.
    kKilled,          // Kernels' events say that they failed, and markers' do not.
    kHung,            // The last kernel never completes.
  };

  Kind kind = Kind::kNone;
  // Which batches are hit, counted from Inject. A device's first known wave is a batch too.
  uint64_t first_batch = 0;
  uint64_t batches = std::numeric_limits<uint32_t>::max();
  uint32_t device = 0;
  uint64_t lane = 0;
  uint64_t lanes = 1;
  int code = 0;
  uint64_t memory = 0;
  const char* kernel = "";  // kBuild: only programs that have this kernel.
  const char* option = "";
};

void Inject(const Fault& fault);
Fault InjectedFault();
// Every launch from now on, of any family.
void FailLaunches(int code);
// The next build of a program creates this file, and waits until it has been removed.
void StallNextBuild(const std::filesystem::path& gate);

// Until the next Inject, `spoil` changes the buffer that is this argument of this kernel, after
// each launch. It is also given those of the first arguments that have 64 bits.
using Spoiler = std::function<void(std::span<uint32_t> words, std::span<const uint64_t> arguments)>;
void SpoilAfter(const char* kernel, size_t argument, Spoiler spoil);
// As Inject with no fault, and it counts this kernel's launches too.
void CountLaunchesOf(const char* kernel);

// As Inject with no fault, and it counts the bytes that the driver moves to and from these too.
void CountTransfersOf(std::span<const std::byte> memory);

struct Calls {
  uint64_t launches = 0;
  uint64_t launches_of_kernel = 0;
  uint64_t reads = 0;
  uint64_t flushes = 0;          // Each ends a piece of work.
  uint64_t labels = 0;           // Lanes that the label kernels were given, padding included.
  uint64_t batches = 0;          // Of labels.
  uint64_t dry_starts = 0;       // Batches that began when all earlier ones were known to be done.
  uint64_t copies = 0;           // Between buffers.
  uint64_t allocated = 0;        // Bytes, in the newest context.
  uint64_t bytes_of_memory = 0;  // See CountTransfersOf.
  uint64_t bytes_beside_kernels = 0;  // Written after a launch, and in another queue than it.
};

// Since Inject.
Calls CallsSeen();
uint64_t FaultsInjected();
uint64_t ContextsOpened(uint32_t device);

}  // namespace kiln::test
