#include "scan/batch.hpp"

#include "runtime/faults/calls.hpp"
#include "scan/arguments.hpp"
#include "scan/presence.hpp"

namespace kiln::impl::scan {

Batch::Batch(Sessions& sessions, const kiln_scan_batch& given)
    : sessions_(sessions),
      haystack_(CheckedHaystack(sessions.context(), given)),
      bounds_(CheckedBounds(given)),
      clients_control_(ControlOf(given.control)),
      control_(clients_control_.get(), &sessions.context().control()) {}

std::vector<Mark> Batch::Marks(bool locates) {
  return sessions_.Scan(haystack_, {.bounds = bounds_, .locates = locates}, control_);
}

void Batch::WriteBitmap(std::span<uint32_t> presence) {
  scan::WriteBitmap(sessions_.rules(), bounds_, Marks(false), presence);
}

std::vector<Pair> Batch::Pairs() { return ListPairs(sessions_.rules(), bounds_, Marks(false)); }

std::vector<Span> Batch::Find() {
  const std::vector<Mark> marks = Marks(true);
  if (haystack_.device != nullptr && !copy_) DownloadMarked(marks);
  return sessions_.locator().Locate({WholeText(), bounds_, marks}, control_);
}

std::string_view Batch::WholeText() {
  if (haystack_.size == 0) return {};
  if (haystack_.device != nullptr && !copy_) Download(0, bounds_.back());
  return {reinterpret_cast<const char*>(copy_ ? copy_->data() : haystack_.host), haystack_.size};
}

void Batch::DownloadMarked(std::span<const Mark> marks) {
  // A gap of this size crosses the bus sooner than another read would begin.
  constexpr uint32_t kLargestGap = 512 * kKiB;
  uint32_t begin = 0;
  uint32_t end = 0;
  for (const Pair pair : ListPairs(sessions_.rules(), bounds_, marks)) {
    if (bounds_[pair.region] > end + kLargestGap) {
      Download(begin, end);
      begin = bounds_[pair.region];
    }
    end = bounds_[pair.region + 1];
  }
  Download(begin, end);
}

// Pages that are never touched take no memory.
void Batch::Download(uint32_t begin, uint32_t end) {
  if (haystack_.size == 0) return;
  if (!copy_) copy_.emplace(haystack_.size);
  if (begin == end) return;
  Context& context = sessions_.context();
  const std::span to(copy_->data() + begin, end - begin);
  RunUntilRight(context, kFamily, control_,
                [&] { context.queue().Download(*haystack_.device, haystack_.offset + begin, to); });
}

}  // namespace kiln::impl::scan
