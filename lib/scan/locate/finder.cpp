#include "scan/locate/finder.hpp"

#include "core/parallel.hpp"

namespace kiln::impl::scan {
namespace {

// So many bytes on either side tell what a symbol is.
constexpr uint64_t kContextBytes = 4;

constexpr uint64_t kLeastPartBytes = 16 * kKiB;

uint64_t WithContext(uint64_t offset) { return offset - std::min(offset, kContextBytes); }

}  // namespace

Finder::Finder(std::shared_ptr<Sessions> sessions, Outputs outputs, uint64_t window_bytes)
    : sessions_(std::move(sessions)),
      report_(std::move(outputs.report)),
      window_bytes_(window_bytes),
      part_bytes_(std::min(kLeastPartBytes, window_bytes / 2)) {
  if (outputs.replacement) splicer_.emplace(std::move(*outputs.replacement));
  const Tables& tables = sessions_->rules().tables;
  for (size_t rule = 0; rule < tables.headers.size(); ++rule) {
    cursors_.push_back({.at = tables.CanMatch(rule) ? 0 : kNowhere});
  }
}

void Finder::Write(std::string_view piece) {
  while (!piece.empty()) {
    const std::string_view part = piece.substr(0, part_bytes_);
    piece.remove_prefix(part.size());
    tape_.Append(part);
    Advance();
  }
}

void Finder::Finish() {
  has_end_ = true;
  Advance();
}

Finder::Window Finder::WindowAt(uint64_t offset) {
  const uint64_t begin = WithContext(offset);
  Text text{tape_.Read(begin, offset - begin + window_bytes_), sessions_->rules().source.encoding};
  text.has_end = has_end_ && begin + text.size() == tape_.end();
  if (!text.has_end && text.encoding == Encoding::kUtf8)
    text.bytes.remove_suffix(OpenTail(text.bytes));
  return {text, begin};
}

void Finder::Advance() {
  while (!pursuit_ || Pursue(*pursuit_)) {
    pursuit_.reset();
    Release();
    const auto first = std::ranges::min_element(cursors_, {}, &Cursor::at);
    if (first == cursors_.end() || first->at > tape_.end()) return;
    // What is open is read again with every piece, unless it is pursued.
    const uint64_t most_open = std::min(4 * kKiB, window_bytes_ / 2);
    if (first->at + most_open < searched_) {
      StartPursuit(static_cast<uint32_t>(first - cursors_.begin()));
      continue;
    }
    if (!has_end_ && searched_ == tape_.end()) return;
    LocateIn(WindowAt(decided_));
  }
}

void Finder::LocateIn(const Window& window) {
  const auto& [text, offset] = window;
  const Control& control = context().control();
  const std::array bounds{0U, static_cast<uint32_t>(text.size())};
  // To the kernels both edges are real, which gives only marks that lead to nothing.
  const std::vector<Mark> marks =
      sessions_->Scan(MemoryView::Of(text.bytes), {.bounds = bounds, .locates = true}, control);
  const auto shift = [&](uint64_t by) {
    for (Cursor& cursor : cursors_) {
      if (cursor.at != kNowhere) cursor.at += by;
      // An end that lies before the window can touch no further match.
      cursor.last_end = cursor.last_end + by == cursor.at ? cursor.at : kNowhere;
    }
  };
  shift(-offset);
  const std::vector<uint64_t> open = text.has_end ? std::vector<uint64_t>() : OpenEnds(text);
  std::vector<Span> spans = sessions_->locator().Locate(
      {text.bytes, bounds, marks, text.has_end, open}, control, cursors_);
  shift(offset);
  for (Span& span : spans) {
    span.start += offset;
    span.end += offset;
  }
  AddSpans(spans);
  // Where matches are dense, smaller parts keep their spans from filling the memory.
  constexpr uint64_t kUsualSpans = 1 << 16;
  const uint64_t usual_bytes =
      std::max(kLeastPartBytes, text.size() * kUsualSpans / (spans.size() + 1));
  part_bytes_ = std::min({usual_bytes, 2 * part_bytes_, window_bytes_ / 2});
  searched_ = std::min(tape_.end(), decided_ + window_bytes_);
  if (text.has_end) std::ranges::fill(cursors_, Cursor{.at = kNowhere});
}

// For most rules a walk back from the end dies at once. One that can hold any text, as (?s)a.*b
// can, would read it all, so first the filter is asked whether any match has got as far as a loop.
std::vector<uint64_t> Finder::OpenEnds(const Text& text) {
  const Control& control = context().control();
  std::vector<uint64_t> open(cursors_.size(), kNowhere);
  const auto is_open_beyond = [&](uint32_t rule, uint64_t length) {
    const uint64_t lowest =
        std::max(cursors_[rule].at, text.size() - std::min<uint64_t>(length, text.size()));
    const Walk walk =
        sessions_->locator().searchers().Borrow(rule)->WalkFromEnd(text, lowest, control);
    open[rule] = walk.matched;
    return !walk.has_ended() && lowest != cursors_[rule].at;
  };
  std::vector<uint32_t> doubtful;
  for (uint32_t rule = 0; rule < cursors_.size(); ++rule) {
    if (cursors_[rule].at > text.size()) continue;
    if (is_open_beyond(rule, sessions_->rules().tables.lengths[rule].before_loops))
      doubtful.push_back(rule);
  }
  if (doubtful.empty()) return open;
  if (sessions_->rules().source.is_filtered) {
    sessions_->Run(text.size(), control, [&](Session& session) {
      doubtful = session.EnteringLoops(text.bytes, doubtful);
    });
  }
  ParallelFor(doubtful.size(), 1,
              [&](uint64_t index) { is_open_beyond(doubtful[index], kUnbounded); });
  return open;
}

void Finder::StartPursuit(uint32_t rule) {
  const auto [text, offset] = WindowAt(cursors_[rule].at);
  std::shared_ptr<Searcher> searcher = sessions_->locator().searchers().Borrow(rule);
  Walk walk = searcher->StartAt(text, text.Aligned(cursors_[rule].at - offset));
  walk.at += offset;
  cursors_[rule].at = walk.at;
  pursuit_ = {.rule = rule, .searcher = std::move(searcher), .walk = walk};
}

bool Finder::Pursue(Pursuit& pursuit) {
  Walk& walk = pursuit.walk;
  Cursor& cursor = cursors_[pursuit.rule];
  do {
    const auto [text, offset] = WindowAt(walk.at);
    if (!text.has_end && offset + text.size() <= walk.at) return false;
    Walk part{walk.state, walk.at - offset};
    pursuit.searcher->WalkForward(part, text, 0, context().control());
    walk = {part.state, offset + part.at,
            part.matched != kNowhere ? offset + part.matched : walk.matched};
  } while (!walk.has_ended() && !walk.is_idle() && walk.at <= tape_.end());

  if (walk.matched == kNowhere) {
    cursor.at = walk.at;
  } else {
    const uint64_t start = StartOfMatch(*pursuit.searcher, cursor.at, walk.matched);
    if (cursor.Pass(start, walk.matched)) AddSpans({{{0, pursuit.rule, start, walk.matched}}});
  }
  // The rest of this rule's matches need a window again.
  searched_ = std::min(searched_, cursor.at);
  return true;
}

uint64_t Finder::StartOfMatch(Searcher& searcher, uint64_t lowest, uint64_t end) {
  std::optional<LazyDfa::State> state;
  uint64_t start = end;
  for (uint64_t high = end;;) {
    const uint64_t low = high - std::min(high - lowest, window_bytes_ / 2);
    const auto [text, offset] = WindowAt(low);
    Walk part{state ? *state : searcher.EndAt(text, end - offset).state, high - offset};
    searcher.WalkBack(part, text, low - offset, context().control());
    if (part.matched != kNowhere) start = offset + part.matched;
    if (part.has_ended() || low == lowest) return start;
    state = part.state;
    high = low - 1;
  }
}

void Finder::AddSpans(std::span<const Span> spans) {
  const auto added = waiting_.insert(waiting_.end(), spans.begin(), spans.end());
  std::inplace_merge(waiting_.begin(), added, waiting_.end(), ComesBefore);
}

void Finder::Release() {
  uint64_t open = kNowhere;
  for (const Cursor& cursor : cursors_) open = std::min(open, cursor.at);
  const std::span ready(waiting_.begin(),
                        std::ranges::lower_bound(waiting_, open, {}, &Span::start));
  decided_ = std::min(open, tape_.end());
  if (report_ && !ready.empty()) report_(ready);
  if (splicer_) {
    for (const Span& span : ready) {
      KeepUpTo(span.start);
      splicer_->Replace(span.pattern, span.start, span.end);
    }
    KeepUpTo(decided_);
    splicer_->Flush();
  }
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(ready));
  tape_.DropBefore(WithContext(decided_));
}

void Finder::KeepUpTo(uint64_t offset) {
  while (splicer_ && splicer_->done() < offset) {
    splicer_->Keep(
        tape_.Read(splicer_->done(), std::min(offset - splicer_->done(), window_bytes_)));
  }
}

}  // namespace kiln::impl::scan
