#pragma once

#include "scan/locate/splicer.hpp"
#include "scan/locate/tape.hpp"
#include "scan/sessions.hpp"

namespace kiln::impl::scan {

// Finds, and may replace, the matches in one region that comes in pieces.
//
// It locates them a window at a time, and each window begins where the first match was left open.
// One that stays open for long is followed by its DFA alone, while the other rules wait.
class Finder {
 public:
  struct Outputs {
    std::function<void(std::span<const Span>)> report{};
    std::optional<Replacement> replacement{};
  };

  static constexpr uint64_t kWindowBytes = 4 * kMiB;

  Finder(std::shared_ptr<Sessions> sessions, Outputs outputs, uint64_t window_bytes = kWindowBytes);

  void Write(std::string_view piece);
  // Nothing may follow this, nor a failure.
  void Finish();

  // Every match that starts before this offset has been reported.
  [[nodiscard]] uint64_t decided() const { return decided_; }
  [[nodiscard]] Context& context() const { return sessions_->context(); }

 private:
  // A text, and its offset in the stream. It begins a little early, for the sake of assertions.
  struct Window {
    Text text;
    uint64_t offset;
  };

  // The search for a match that is too long for a window. Its offsets count in the stream.
  struct Pursuit {
    uint32_t rule;
    std::shared_ptr<Searcher> searcher;
    Walk walk;
  };

  Window WindowAt(uint64_t offset);
  void Advance();
  void LocateIn(const Window& window);
  // Returns MarkedText::open, with the cursors and the answer in the text's own offsets.
  std::vector<uint64_t> OpenEnds(const Text& text);
  void StartPursuit(uint32_t rule);
  // Returns false if it needs more text.
  bool Pursue(Pursuit& pursuit);
  uint64_t StartOfMatch(Searcher& searcher, uint64_t lowest, uint64_t end);
  void AddSpans(std::span<const Span> spans);
  // Reports and writes what nothing can change any more.
  void Release();
  void KeepUpTo(uint64_t offset);

  std::shared_ptr<Sessions> sessions_;
  std::function<void(std::span<const Span>)> report_;
  std::optional<Splicer> splicer_;
  uint64_t window_bytes_;
  uint64_t part_bytes_;  // How much of a piece is taken at a time.
  Tape tape_;
  bool has_end_ = false;
  std::vector<Cursor> cursors_;
  std::optional<Pursuit> pursuit_;
  std::vector<Span> waiting_;  // Another rule may yet have a match before these.
  uint64_t decided_ = 0;
  uint64_t searched_ = 0;  // The end of the latest window.
};

}  // namespace kiln::impl::scan
