#include "scan/runner.hpp"

#include "core/sizes.hpp"
#include "runtime/calls.hpp"
#include "scan/device.hpp"
#include "scan/family.hpp"
#include "scan/reference.hpp"

namespace kiln::scan {

Session::Session(Context& context, std::shared_ptr<const Rules> rules)
    : context_(context.shared_from_this()), rules_(std::move(rules)) {
  RunUntilRight(context, kFamily, [&] {
    engine_ =
        context.queues_on_host() ? MakeHostEngine(*rules_) : MakeDeviceEngine(context, *rules_);
  });
}

void Session::Scan(const MemoryView& haystack, std::span<const uint32_t> bounds,
                   std::span<uint32_t> presence) {
  RunUntilRight(*context_, kFamily, [&] { engine_->Scan(haystack, bounds, presence); });
}

StreamState Session::Continue(StreamState state, std::span<const std::byte> bytes, bool is_last) {
  constexpr size_t kPiece = 64 * kMiB;
  do {
    const size_t size = std::min(bytes.size(), kPiece);
    RunUntilRight(*context_, kFamily, [&] {
      StreamState next = state;
      engine_->Continue(MemoryView::Of(const_cast<std::byte*>(bytes.data()), size), is_last, next);
      state = std::move(next);
    });
    state.begun = true;
    bytes = bytes.subspan(size);
  } while (!bytes.empty());
  return state;
}

}  // namespace kiln::scan
