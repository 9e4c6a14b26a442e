#include "trace/device.hpp"

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "trace/poseidon2.hpp"
#include "trace/programs.hpp"
#include "trace/reference.hpp"

namespace kiln::trace {
namespace {

constexpr uint32_t kRowsOnCpu = 4096;

}  // namespace

const ShapedProgram& Device::shape() {
  if (!shape_) {
    layouts_.Upload(queue_, Layouts());
    constants_.Upload(queue_, RoundConstants());
    shape_.emplace(LoadShape(context_, kPrograms));
  }
  return *shape_;
}

void Device::Generate(Job job) {
  if (job.words() == 0) return;
  if (job.records_memory == nullptr) {
    DeviceMemory& copy = records_.Grow(queue_, job.host_records().size());
    queue_.Upload(copy, job.host_records());
    job.records_memory = &copy;
  } else if (job.check && job.count != 0) {
    Check(job);
  }
  if (job.output_memory != nullptr) {
    Launch(job);
    return;
  }
  job.output_memory = &output_.Grow(queue_, 4 * job.words());
  Launch(job);
  queue_.backend().Read(*job.output_memory, 0,
                        std::as_writable_bytes(std::span(job.output, job.words())));
  queue_.Finish();
}

void Device::Launch(const Job& job) {
  const auto& [program, is_gpu, group_size] = shape();
  const bool is_permutation = job.layout().is_permutation != 0;
  uint32_t rows = kRowsOnCpu;
  if (is_gpu) {
    rows =
        is_permutation ? group_size : std::bit_floor(kStagedWords / (job.layout().used_words | 1));
  }
  queue_.Launch(
      program, is_permutation ? "permute" : "rearrange", {DivideUp(job.height, rows), group_size},
      {job.records_memory, job.records_offset, job.count, layouts_.get(), job.layout_index,
       job.output_memory, job.output_offset, job.height, rows, constants_.get()});
}

// The device finds the record, and the host says what is wrong with it.
void Device::Check(const Job& job) {
  const auto& [program, is_gpu, group_size] = shape();
  constexpr uint32_t kNone = ~0U;
  constexpr uint64_t kMostRecords = uint64_t{1} << 30;
  const uint32_t records_each = is_gpu ? 1 : kRowsOnCpu;
  for (uint64_t first = 0; first < job.count; first += kMostRecords) {
    const uint64_t count = std::min(kMostRecords, job.count - first);
    const uint64_t offset = job.records_offset + (first * job.layout().record_words);
    first_bad_.Reserve(queue_, sizeof read_back_);
    const DeviceMemory& first_bad = first_bad_.Upload<uint32_t>(queue_, {&kNone, 1});
    queue_.Launch(program, "check",
                  {DivideUp(count, uint64_t{records_each} * group_size), group_size},
                  {job.records_memory, offset, count, layouts_.get(), job.layout_index,
                   records_each, &first_bad});
    const auto bytes = std::as_writable_bytes(std::span(read_back_)).first(job.record_bytes());
    queue_.backend().Read(first_bad, 0, bytes.first(4));
    queue_.Finish();
    const uint64_t bad = read_back_[0];
    if (bad == kNone) continue;
    if (bad < count) {
      const uint32_t words = job.layout().record_words;
      queue_.Launch(program, "fetch", {1, group_size},
                    {job.records_memory, offset + (bad * words), words, &first_bad});
      queue_.backend().Read(first_bad, 0, bytes);
      queue_.Finish();
      CheckOnHost(job.layout(), bytes, first + bad);
    }
    Fail(KILN_ERROR_DEVICE, "{} rejects a record that is valid; do not use it", context_.title());
  }
}

}  // namespace kiln::trace
