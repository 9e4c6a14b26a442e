#pragma once

#include <array>
#include <random>

#include "runtime/work/workspace.hpp"
#include "trace/arguments.hpp"
#include "trace/family.hpp"
#include "trace/feed.hpp"

namespace kiln::impl::trace {

// Judges the rows that one launch leaves in the ledger, each after the record that it came from,
// and then the Global chip's summary. It refers to nothing of the request's, since the verdict may
// come after the call has returned.
class Samples {
 public:
  // Only the launch that ends the trace has the last record's row too.
  Samples(const Request& request, uint64_t drawn_row, bool ends_trace = true);

  [[nodiscard]] uint64_t drawn_row() const { return rows_[0]; }
  [[nodiscard]] uint32_t rows() const { return taken_; }
  [[nodiscard]] uint32_t words() const;

  // Returns whether the samples are right.
  bool operator()(std::span<const uint32_t> samples) const;

 private:
  const Layout* layout_;
  uint64_t count_;
  uint32_t taken_;
  std::array<uint64_t, kSampledRows> rows_;
  // The records that the device should have seen, if they came from the host.
  std::array<std::vector<std::byte>, kSampledRows> sent_;
};

namespace global {

// A context's kernels for the Global chip. Call it with the queue's lock.
class Device {
 public:
  explicit Device(Context& context) : context_(context), queue_(context.queue()) {}

  const LoadedProgram& kernels() { return ProgramOf(context_, kFamily); }

  // All views of `request` name device memory, and its height is not 0.
  void Launch(const Request& request, const Feed& feed, const DeviceMemory& layouts,
              const Samples& samples);

 private:
  [[nodiscard]] Grid GridOf(uint64_t groups, double core_seconds);
  // Launches a kernel in which every work-group signs once.
  void Run(const char* kernel, const Grid& grid, std::initializer_list<Argument> arguments,
           uint32_t other_signatures = 0);

  Context& context_;
  Queue& queue_;
  Workspace tables_, work_;
};

}  // namespace global

// A context's trace kernels. Call it with the queue's lock.
class Device {
 public:
  explicit Device(Context& context);

  // It checks only records that are in a buffer. The caller checks those in host memory.
  void Generate(const Request& request);

 private:
  const LoadedProgram& kernels() { return ProgramOf(context_, kFamily); }
  const DeviceMemory* layouts() { return &layouts_.Keep(queue_, Layouts()); }
  void Check(const Request& request);
  // The same request, with a place on the device for all that is in the host's memory.
  Request Staged(const Request& request);
  void Launch(const Request& request, const Request& on_device, const Feed& feed);

  Context& context_;
  Queue& queue_;
  global::Device global_;
  Workspace layouts_, constants_, records_, output_, summary_, first_bad_;
  std::array<uint32_t, kMaxRecordWords> read_back_{};
  std::mt19937_64 random_;
};

}  // namespace kiln::impl::trace
