#include "scan/family.hpp"

#include <array>
#include <string>
#include <utility>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "core/sizes.hpp"
#include "runtime/faults/calls.hpp"
#include "scan/locate/locator.hpp"
#include "scan/presence.hpp"
#include "scan/reference.hpp"
#include "scan/text.hpp"

namespace kiln::impl::scan {
namespace {

std::vector<Mark> MarksOf(std::span<const Span> spans) {
  std::vector<Mark> marks;
  for (const Span& span : spans)
    marks.push_back({static_cast<uint32_t>(span.region), static_cast<uint32_t>(span.pattern), 0});
  return marks;
}

void SelfTest(Context& context, TestRound round) {
  // The patterns have a literal, a class sequence, an interior trigger, a DFA that blows up, and a
  // gap that in a thorough test is longer than any walk.
  const std::vector<std::string> patterns{R"(\bkey\b)",    "[0-9a-f]{12}$", R"((?i)^\w+ *=secret)",
                                          "wxyz.*q.{40}z", "begin.*end",    "^$"};
  const size_t gap = round.depth == TestRound::Depth::kBrief ? 300 : 300'000;
  const std::string filler(40, '-');
  const std::array<std::string, 6> regions{
      "a key 0123456789ab",
      "",
      "Name  =SECRET_key begin",
      "end wxyz" + std::string(30, 'q') + filler + "z",
      "wxyz" + std::string(30, 'q') + filler + "-z 0123456789ab.",
      "begin" + std::string(gap, '.') + "end"};
  const auto rules = std::make_shared<Rules>(Compile({.patterns = patterns}));
  Session session(context, rules, context.control());

  // Two batches through one session, each with its regions in another order.
  for (uint32_t batch = 0; batch < 2; ++batch) {
    std::string haystack;
    std::vector<uint32_t> bounds{0};
    for (size_t i = 0; i < regions.size(); ++i) {
      haystack += regions[(i + (size_t{2} * round.number) + batch) % regions.size()];
      bounds.push_back(static_cast<uint32_t>(haystack.size()));
    }
    const Query query{.bounds = bounds, .locates = round.number == 1};
    std::vector<Mark> marks = session.Scan(MemoryView::Of(haystack), query, context.control());
    if (query.locates)
      marks = MarksOf(Locator(*rules).Locate({haystack, bounds, marks}, context.control()));
    if (ListPairs(*rules, bounds, marks) != ScanByReference(rules->source, haystack, bounds)) {
      Fail(KILN_ERROR_DEVICE, "{} fails the known answers for scanning; do not use it",
           context.title());
    }
  }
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
  RunUntilRight(context, kFamily, control,
                [&] { engine_ = std::make_unique<Engine>(context, rules_); });
}

std::vector<Mark> Session::Scan(const MemoryView& haystack, const Query& query,
                                const Control& control) {
  std::vector<Mark> marks;
  RunUntilRight(*context_, kFamily, control,
                [&] { marks = engine_->Scan(haystack, query, control); });
  return marks;
}

StreamState Session::Continue(StreamState state, std::string_view bytes, bool is_last) {
  constexpr size_t kPiece = 64 * kMiB;
  const bool is_utf8 = rules_->source.encoding == Encoding::kUtf8;
  while (!bytes.empty()) {
    while (!bytes.empty() && OpenTail(state.held) != 0 && IsContinuationByte(bytes.front())) {
      state.held.push_back(bytes.front());
      bytes.remove_prefix(1);
    }
    if (bytes.empty()) break;
    if (!state.held.empty()) Feed(state, std::exchange(state.held, {}), false);

    const std::string_view piece = bytes.substr(0, kPiece);
    const size_t whole = piece.size() - (is_utf8 ? OpenTail(piece) : 0);
    if (whole != 0) Feed(state, piece.substr(0, whole), false);
    state.held = piece.substr(whole);
    bytes.remove_prefix(piece.size());
  }
  if (!is_last) return state;
  Feed(state, std::exchange(state.held, {}), true);
  return state;
}

std::vector<uint32_t> Session::EnteringLoops(std::string_view text,
                                             const std::vector<uint32_t>& rules) {
  const Control& control = context_->control();
  std::vector<uint32_t> entering;
  RunUntilRight(*context_, kFamily, control,
                [&] { entering = engine_->EnteringLoops(MemoryView::Of(text), rules, control); });
  return entering;
}

void Session::Feed(StreamState& state, std::string_view piece, bool is_last) {
  const Control& control = context_->control();
  RunUntilRight(*context_, kFamily, control, [&] {
    StreamState next = state;
    engine_->Continue(MemoryView::Of(piece), is_last, next, control);
    state = std::move(next);
  });
  state.begun = true;
}

}  // namespace kiln::impl::scan
