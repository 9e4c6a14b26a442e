#include "scan/family.hpp"

#include <array>
#include <string>
#include <utility>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "core/sizes.hpp"
#include "runtime/faults/calls.hpp"
#include "scan/engine.hpp"

namespace kiln::impl::scan {
namespace {

void SelfTest(Context& context, TestRound round) {
  // The patterns have a literal, a class sequence, an interior trigger, a DFA that blows up, and a
  // gap that in a thorough test is longer than any walk.
  const std::vector<std::string> patterns{R"(\bkey\b)",    "[0-9a-f]{12}$", R"((?i)^\w+ *=secret)",
                                          "wxyz.*q.{40}z", "begin.*end",    "^$"};
  const size_t gap = round.depth == TestRound::Depth::kBrief ? 300 : 300'000;
  const std::string filler(40, '-');
  const std::array<std::pair<std::string, uint32_t>, 6> regions{{
      {"a key 0123456789ab", 0b000011},
      {"", 0b100000},
      {"Name  =SECRET_key begin", 0b000100},
      {"end wxyz" + std::string(30, 'q') + filler + "z", 0b001000},
      {"wxyz" + std::string(30, 'q') + filler + "-z 0123456789ab.", 0},
      {"begin" + std::string(gap, '.') + "end", 0b010000},
  }};
  Session session(context, std::make_shared<Rules>(Compile({.patterns = patterns})),
                  context.control());

  // Two batches through one session, each with its regions in another order.
  for (uint32_t batch = 0; batch < 2; ++batch) {
    std::string haystack;
    std::vector<uint32_t> bounds{0};
    std::vector<uint32_t> expected;
    for (size_t i = 0; i < regions.size(); ++i) {
      const auto& [text, row] = regions[(i + (size_t{2} * round.number) + batch) % regions.size()];
      haystack += text;
      bounds.push_back(static_cast<uint32_t>(haystack.size()));
      expected.push_back(row);
    }
    std::vector<uint32_t> presence(regions.size(), ~0U);
    session.Scan(MemoryView::Of(haystack.data(), haystack.size()), bounds, presence,
                 context.control());
    if (presence != expected) {
      Fail(KILN_ERROR_DEVICE, "{} fails the known answers for scanning; do not use it",
           context.title());
    }
  }
}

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

const Family kFamily{.name = "scan",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::scan_cpu,
                     .gpu_source = &embedded::scan_gpu,
                     .cuda_image = &embedded::scan_cuda,
                     .starts_often = true};

Session::Session(Context& context, std::shared_ptr<const Rules> rules, const Control& control)
    : context_(context.shared_from_this()), rules_(std::move(rules)) {
  RunUntilRight(context, kFamily, control, [&] {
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
