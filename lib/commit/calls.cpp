#include "commit/calls.hpp"

#include <algorithm>

#include "commit/device.hpp"
#include "commit/family.hpp"
#include "commit/reference.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "runtime/faults/calls.hpp"

namespace kiln::impl::commit {
namespace {

// Memory of Kiln's own, which is not cleared. It needs the queue's lock.
MemoryView Allocate(Context& context, uint64_t words) {
  const auto buffer = std::make_shared<Buffer>();
  const uint64_t size = 4 * words;
  context.RequireFitsInBuffer(size);
  if (context.queues_on_host()) {
    buffer->pages = std::make_unique<Pages>(size);
    return {.host = buffer->pages->data(), .size = size, .buffer = buffer};
  }
  buffer->on_device = context.queue().backend().Allocate(size);
  return {.device = buffer->on_device.get(), .size = size, .buffer = buffer};
}

// Fresh memory costs a processor a twentieth of a commitment. So a context keeps that of its latest
// tree, for the next one of the same size.
class LatestNodes {
 public:
  explicit LatestNodes(Context& context) : context_(context) {}

  MemoryView Take(uint64_t words) {
    if (nodes_.buffer.use_count() != 1 || nodes_.size != 4 * words) {
      nodes_ = {};
      nodes_ = Allocate(context_, words);
    }
    return nodes_;
  }

 private:
  Context& context_;
  MemoryView nodes_;
};

Matrix AllocateCodeword(Context& context, const Codeword& codeword) {
  const uint64_t piece_bytes = std::min(kGiB, context.largest_buffer());
  const uint64_t run_bytes = 4 * codeword.rows() * kRunColumns;
  const uint64_t piece_width = kRunColumns * std::max<uint64_t>(1, piece_bytes / run_bytes);
  Matrix matrix{.log_height = codeword.log_rows, .width = codeword.cells.width};
  for (uint64_t first = 0; first < matrix.width; first += piece_width) {
    const uint64_t columns = std::min(piece_width, matrix.width - first);
    matrix.pieces.push_back(Allocate(context, columns * codeword.rows()));
  }
  return matrix;
}

// The same codeword, from a copy of any cells that the client gave by pointer.
Codeword InBuffer(Context& context, Codeword codeword) {
  MemoryView& cells = codeword.cells.pieces.front();
  if (cells.buffer) return codeword;
  const std::span bytes = cells.host_bytes();
  cells = Allocate(context, cells.size / 4);
  if (context.queues_on_host()) {
    StartCopy(bytes, cells.host).Finish();
  } else {
    context.queue().Write(*cells.buffer->on_device, 0, bytes);
  }
  return codeword;
}

// The cells that one word of the codeword depends on.
MemoryView CellsBehind(const Codeword& codeword, uint64_t column, uint64_t row) {
  const uint64_t count = uint64_t{1} << codeword.layers;
  return codeword.cells.Part(column, row % codeword.cells.height() / count * count, count);
}

bool ValuesGiveLeaf(const Job& job, const OpenedRow& opened) {
  return AreElements(opened.values) && Hash(opened.values, job.permutation) == opened.leaf;
}

bool LeafLeadsTo(const Digest& root, const Job& job, uint64_t row, const OpenedRow& opened) {
  return Climb(opened.leaf, row, opened.siblings, job.permutation) == root;
}

[[noreturn]] void BlameDevice(const Context& context, uint64_t row) {
  Fail(KILN_ERROR_DEVICE, "{} got row {} of a commitment wrong", context.title(), row);
}

// Runs a job that opens no rows, and returns its root if it hashes. `given` has the cells as the
// client gave them.
Digest RunAndSample(Context& context, Job job, const Codeword& given, const Control& control) {
  const uint64_t row = RandomSeed() % given.rows();
  job.rows = {&row, 1};
  if (context.queues_on_host()) return RunOnHost(job, control).front().root;
  auto& device = context.State<Device>();
  const uint64_t column = RandomSeed() % given.cells.width;
  const std::span cells = device.Read(CellsBehind(given, column, row));
  device.Start(job);
  const uint32_t expected = Evaluate(cells, row);
  const OpenedRow sample = device.Finish(job, &given.cells).front();
  const bool has_right_path =
      !job.hashes || (ValuesGiveLeaf(job, sample) && LeafLeadsTo(sample.root, job, row, sample));
  if (sample.values[column] != expected || !has_right_path) BlameDevice(context, row);
  return sample.root;
}

// Whether the cells, as they are now, account for these values. Invalid cells account for any.
bool FollowFromCells(const Tree& tree, uint64_t row, std::span<const uint32_t> values) {
  if (tree.context().queues_on_host()) return true;
  auto& device = tree.context().State<Device>();
  for (uint64_t column = 0; column < values.size(); ++column) {
    const std::span cells = device.Read(CellsBehind(tree.codeword, column, row));
    if (!AreElements(cells)) return true;
    if (Evaluate(cells, row) != values[column]) return false;
  }
  return true;
}

// A client that has changed its cells must not get the device dropped.
void RequireRight(const Tree& tree, const Job& job, const Opened& opened, const Control& control) {
  std::vector<uint8_t> is_right(opened.size());
  ParallelFor(opened.size(), 8, [&](uint64_t i) {
    control.ThrowIfCancelled();
    if (!LeafLeadsTo(tree.root, job, job.rows[i], opened[i]))
      BlameDevice(tree.context(), job.rows[i]);
    is_right[i] = ValuesGiveLeaf(job, opened[i]) ? 1 : 0;
  });
  const auto wrong = static_cast<size_t>(std::ranges::find(is_right, 0) - is_right.begin());
  if (wrong == opened.size()) return;
  const uint64_t row = job.rows[wrong];
  if (!tree.has_clients_cells || !FollowFromCells(tree, row, opened[wrong].values))
    BlameDevice(tree.context(), row);
  Fail(KILN_ERROR_INVALID_ARGUMENT,
       "the cells no longer give row {} as it was committed to; leave their buffer unchanged until "
       "the last opening. If it is unchanged, distrust the commitment and {}",
       row, tree.context().title());
}

}  // namespace

void Encode(Context& context, const Codeword& codeword, const MemoryView& output,
            const Control& control) {
  RunUntilRight(context, kFamily, control, output.host_bytes(), [&] {
    const bool on_host = context.queues_on_host();
    const bool is_staged = !on_host && output.device == nullptr;
    const MemoryView target = is_staged ? Allocate(context, output.size / 4) : output;
    const Job job{
        .codeword = on_host ? codeword : InBuffer(context, codeword),
        .output = {
            .log_height = codeword.log_rows, .width = codeword.cells.width, .pieces = {target}}};
    RunAndSample(context, job, codeword, control);
    if (is_staged) context.queue().Download(*target.device, 0, output.host_bytes());
  });
}

Tree BuildTree(Context& context, const Codeword& codeword, Permutation permutation,
               bool keeps_codeword, const Control& control) {
  Tree tree{.owner = context.shared_from_this(),
            .has_clients_cells = !keeps_codeword && codeword.cells.pieces.front().buffer,
            .permutation = permutation};
  RunUntilRight(context, kFamily, control, [&] {
    const Job job{.codeword = InBuffer(context, codeword),
                  .output = keeps_codeword ? AllocateCodeword(context, codeword) : Matrix(),
                  .nodes = context.State<LatestNodes>().Take(2 * codeword.rows() * kDigestWords),
                  .hashes = true,
                  .permutation = permutation};
    tree.root = RunAndSample(context, job, codeword, control);
    tree.codeword = keeps_codeword ? Codeword::Stored(job.output) : job.codeword;
    tree.nodes = job.nodes;
  });
  return tree;
}

Opened Open(const Tree& tree, std::span<const uint64_t> rows, const Control& control) {
  Context& context = tree.context();
  const Job job{.codeword = tree.codeword,
                .nodes = tree.nodes,
                .permutation = tree.permutation,
                .rows = rows};
  Opened opened;
  RunUntilRight(context, kFamily, control, [&] {
    if (context.queues_on_host()) {
      opened = RunOnHost(job, control);
    } else {
      auto& device = context.State<Device>();
      device.Start(job);
      opened = device.Finish(job, tree.has_clients_cells ? &tree.codeword.cells : nullptr);
    }
    RequireRight(tree, job, opened, control);
  });
  return opened;
}

}  // namespace kiln::impl::commit
