#include "kiln_scan/batcher.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "reading/encoding.hpp"

namespace kiln::impl::tools {
namespace {

constexpr size_t kMostTexts = 16'384;

class Batcher {
 public:
  explicit Batcher(Walker walker) : walker_(std::move(walker)) {}

  // Returns false when the walker has nothing more.
  bool Fill(Batch& batch) {
    batch.kind = Batch::Kind::kWholeTexts;
    batch.size = 0;
    batch.starts.clear();
    batch.origins.clear();
    batch.errors.clear();
    batch.decoded.clear();
    for (bool room = true; room && batch.origins.size() + batch.errors.size() < kMostTexts;) {
      if (!is_in_text_) {
        std::optional<Walker::Entry> next = walker_.Next();
        if (!next) return !batch.origins.empty() || !batch.errors.empty();
        origin_ = std::move(*next);
        file_.reset();
      }
      room = origin_.error.empty() ? ReadInto(batch) : GiveUp(batch);
    }
    return true;
  }

 private:
  // ReadInto and GiveUp return false if the batch can take no further text.
  bool ReadInto(Batch& batch) {
    const std::span room = std::span(batch.bytes.get(), batch.capacity).subspan(batch.size);
    size_t got = std::exchange(held_, {}).copy(room.data(), room.size());
    try {
      if (!file_) file_.emplace(origin_.path);
      got += file_->Read(room.subspan(got));
    } catch (const Failure& failure) {
      origin_.error = failure.what();
      return GiveUp(batch);
    }
    is_in_text_ = got == room.size();
    if (is_in_text_ && !batch.origins.empty()) {
      held_.assign(room.data(), got);
      return false;
    }
    const std::string_view text(room.data(), got);
    if (!is_in_pieces_) decoder_ = Decoder::For(text);
    if (decoder_) batch.decoded[batch.starts.size()] = decoder_->Decode(text);
    batch.starts.push_back(batch.size);
    batch.size += got;
    batch.origins.push_back(origin_);
    if (is_in_pieces_) batch.kind = Batch::Kind::kLastPiece;
    if (is_in_text_) batch.kind = Batch::Kind::kPiece;
    is_in_pieces_ = is_in_text_;
    return batch.kind == Batch::Kind::kWholeTexts;
  }

  bool GiveUp(Batch& batch) {
    batch.errors.push_back(origin_);
    if (is_in_pieces_) batch.kind = Batch::Kind::kBrokenOff;
    is_in_text_ = false;
    is_in_pieces_ = false;
    return batch.kind == Batch::Kind::kWholeTexts;
  }

  Walker walker_;
  std::optional<InputFile> file_;
  Walker::Entry origin_;
  bool is_in_text_ = false;
  bool is_in_pieces_ = false;
  std::optional<Decoder> decoder_;
  std::string held_;  // The start of a text that did not fit behind the others.
};

}  // namespace

void Batch::Pin(const Context& context) {
  if (std::exchange(has_tried_pinning, true)) return;
  try {
    const Pinned<char> pinned(context, capacity);
    bytes = {pinned.data(), [pinned](char* /*bytes*/) {}};
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): ordinary memory is only slower.
  }
}

void ForEachBatch(Walker walker, size_t batch_bytes,
                  const std::function<std::optional<Context>()>& card,
                  const std::function<void(const Batch&)>& visit) {
  Batcher batcher(std::move(walker));
  Batch current(batch_bytes);
  Batch next(batch_bytes);
  for (bool more = batcher.Fill(current); more; std::swap(current, next)) {
    // Pinning takes milliseconds, which only a long input wins back.
    const bool is_long = current.size > batch_bytes / 2;
    if (const std::optional<Context> context = card(); context && is_long) next.Pin(*context);
    std::future<bool> reading = std::async(std::launch::async, [&] { return batcher.Fill(next); });
    visit(current);
    more = reading.get();
  }
}

}  // namespace kiln::impl::tools
