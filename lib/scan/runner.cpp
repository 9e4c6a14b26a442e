
#include <utility>

#include "core/sizes.hpp"
#include "runtime/faults/calls.hpp"
#include "scan/engine.hpp"
#include "scan/family.hpp"

namespace kiln::impl::scan {
namespace {

bool IsContinuation(std::byte byte) {
  return kContinuationBytes.Has(std::to_integer<uint8_t>(byte));
}

// How many of the last bytes are the start of a longer UTF-8 character.
size_t OpenTail(std::span<const std::byte> bytes) {
  for (size_t count = 1; count <= std::min<size_t>(3, bytes.size()); ++count) {
    const std::byte first = bytes[bytes.size() - count];
    if (IsContinuation(first)) continue;
    const auto length = static_cast<size_t>(std::countl_one(std::to_integer<uint8_t>(first)));
    return count < length ? count : 0;
  }
  return 0;
}

}  // namespace

Session::Session(Context& context, std::shared_ptr<const Rules> rules)
    : context_(context.shared_from_this()), rules_(std::move(rules)) {
  RunUntilRight(context, kFamily, context.control(), [&] {
    engine_ =
        context.queues_on_host() ? MakeHostEngine(*rules_) : MakeDeviceEngine(context, rules_);
  });
}

void Session::Scan(const MemoryView& haystack, std::span<const uint32_t> bounds,
                   std::span<uint32_t> presence, const Control& control) {
  RunUntilRight(*context_, kFamily, control,
                [&] { engine_->Scan(haystack, bounds, presence, control); });
}

StreamState Session::Continue(StreamState state, std::span<const std::byte> bytes, bool is_last) {
  constexpr size_t kPiece = 64 * kMiB;
  const bool is_utf8 = rules_->source.encoding == Encoding::kUtf8;
  while (!bytes.empty()) {
    while (!bytes.empty() && OpenTail(state.held) != 0 && IsContinuation(bytes.front())) {
      state.held.push_back(bytes.front());
      bytes = bytes.subspan(1);
    }
    if (bytes.empty()) break;
    if (!state.held.empty()) Feed(state, std::exchange(state.held, {}), false);

    const std::span piece = bytes.first(std::min(bytes.size(), kPiece));
    const std::span tail = piece.last(is_utf8 ? OpenTail(piece) : 0);
    if (tail.size() < piece.size()) Feed(state, piece.first(piece.size() - tail.size()), false);
    state.held.assign(tail.begin(), tail.end());
    bytes = bytes.subspan(piece.size());
  }
  if (!is_last) return state;
  Feed(state, std::exchange(state.held, {}), true);
  return state;
}

void Session::Feed(StreamState& state, std::span<const std::byte> piece, bool is_last) {
  const Control& control = context_->control();
  RunUntilRight(*context_, kFamily, control, [&] {
    StreamState next = state;
    engine_->Continue(MemoryView::Of(const_cast<std::byte*>(piece.data()), piece.size()), is_last,
                      next, control);
    state = std::move(next);
  });
  state.begun = true;
}

}  // namespace kiln::impl::scan
