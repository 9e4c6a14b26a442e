#pragma once

#include "commit/job.hpp"
#include "runtime/programs/family.hpp"
#include "runtime/work/workspace.hpp"

namespace kiln::impl::commit {

// A context's kernels for commitments. Call it with the queue's lock.
class Device {
 public:
  explicit Device(Context& context) : context_(context), queue_(context.queue()) {}

  // Queues a job whose memory is all the device's.
  void Start(const Job& job);
  // Waits for it. A word that is no element is the device's fault, unless it is in the cells as the
  // client has them. Those are null if the client has them no more.
  Opened Finish(const Job& job, const Matrix* clients_cells);

  // The words are valid until the next call.
  std::span<const uint32_t> Read(const MemoryView& view);

 private:
  // Some rows of a run of columns, on their way through the kernels.
  struct Run {
    uint64_t first_row;
    uint64_t rows;
    uint64_t first_column;
    uint32_t columns;
    // Where they are now, and how many layers of the transform they still lack.
    MemoryView from;
    uint32_t from_log_height;
    uint32_t layers;
    // Where the kernels put them.
    MemoryView to;
    uint32_t to_log_height;

    void MarkStored() {
      from = to;
      from_log_height = to_log_height;
    }
  };

  void Prepare(const Job& job);
  void MakeBlock(const Job& job, uint64_t block);
  void TransformPass(Run& run);
  void FinishTiles(const Job& job, Run& run, bool stores);
  void GatherValues(const Job& job, const Run& run);
  void CompressLevels(const Job& job);
  void GatherPaths(const Job& job);

  // The arguments that transform_pass and finish_tiles begin with.
  [[nodiscard]] std::vector<Argument> ArgumentsOf(const Run& run) const;
  // Every work-group of these kernels signs once.
  void Launch(const char* kernel, uint64_t groups, double core_seconds,
              std::vector<Argument> arguments);
  [[nodiscard]] const LoadedProgram& kernels() const;
  [[nodiscard]] uint32_t tile_layers() const;

  Context& context_;
  Queue& queue_;
  Workspace constants_, twiddles_, scratch_, sponges_, copy_;
  Workspace report_;  // See kReportRows.
  uint64_t rows_with_twiddles_ = 0;
  std::vector<uint32_t> read_back_;
};

}  // namespace kiln::impl::commit
