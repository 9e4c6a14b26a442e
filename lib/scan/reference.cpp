#include "scan/engine.hpp"

#include "core/parallel.hpp"
#include "core/text.hpp"

namespace kiln::impl::scan {
namespace {

// The haystack as automata read it. Region r is from bounds[r] to bounds[r + 1].
class Haystack {
 public:
  Haystack(const MemoryView& view, std::span<const uint32_t> bounds, Encoding encoding)
      : bytes_(reinterpret_cast<const char*>(view.host), view.size), bounds_(bounds) {
    if (encoding == Encoding::kBytes) return;
    for (size_t region = 0; region + 1 < bounds.size(); ++region) {
      for (std::string_view rest = (*this)[region]; !rest.empty();) {
        const size_t length = Utf8Length(rest);
        if (length == 0) mended_ += static_cast<char>(kStrayByte);
        mended_ += rest.substr(0, length);
        rest.remove_prefix(std::max<size_t>(length, 1));
      }
    }
    bytes_ = mended_;
  }

  std::string_view operator[](size_t region) const {
    return bytes_.substr(bounds_[region], bounds_[region + 1] - bounds_[region]);
  }

 private:
  std::string mended_;
  std::string_view bytes_;
  std::span<const uint32_t> bounds_;
};

class Matcher {
 public:
  Matcher(const Automaton& automaton, const Control& control)
      : automaton_(automaton), control_(control), is_next_(automaton.size()) {
    for (uint32_t p = 0; p < automaton.size(); ++p) {
      if (!automaton.positions[p].first) continue;
      first_.push_back(p);
      starters_ |= automaton.symbols(p);
    }
  }

  // Returns true once the pattern has occurred.
  bool Take(uint32_t symbol) {
    if (live.empty() && !starters_.Has(symbol)) return false;
    const auto offer = [&](uint32_t p) {
      if (is_next_[p] || !automaton_.symbols(p).Has(symbol)) return;
      is_next_[p] = true;
      next_.push_back(p);
    };
    std::ranges::for_each(first_, offer);
    for (const uint32_t p : live) std::ranges::for_each(automaton_.follow[p], offer);
    for (const uint32_t p : next_) is_next_[p] = false;
    live.swap(next_);
    next_.clear();
    return std::ranges::any_of(live, [&](uint32_t p) { return automaton_.positions[p].last; });
  }

  bool Take(std::string_view bytes) {
    constexpr size_t kBytesBetweenPolls = 1 << 16;
    const auto take = [&](char byte) { return Take(static_cast<uint8_t>(byte)); };
    for (size_t first = 0; first < bytes.size(); first += kBytesBetweenPolls) {
      control_.ThrowIfCancelled();
      if (std::ranges::any_of(bytes.substr(first, kBytesBetweenPolls), take)) return true;
    }
    return false;
  }

  std::vector<uint32_t> live;  // The positions that took the latest symbol.

 private:
  const Automaton& automaton_;
  const Control& control_;
  std::vector<uint32_t> first_;
  Symbols starters_;
  std::vector<uint32_t> next_;
  std::vector<bool> is_next_;
};

class HostEngine final : public Engine {
 public:
  explicit HostEngine(const Rules& rules) : rules_(rules), automata_(Automata(rules.source).each) {}

  void Scan(const MemoryView& haystack, std::span<const uint32_t> bounds,
            std::span<uint32_t> presence, const Control& control) override {
    std::ranges::fill(presence, 0);
    const Haystack texts(haystack, bounds, rules_.source.encoding);
    ForEachRule(haystack.size + bounds.size(), control, [&](size_t rule, Matcher& matcher) {
      for (size_t region = 0; region + 1 < bounds.size(); ++region) {
        matcher.live.clear();
        if (matcher.Take(kEdge) || matcher.Take(texts[region]) || matcher.Take(kEdge)) {
          Report(presence.subspan(region * rules_.row_words()), rule);
        }
      }
    });
  }

  void Continue(const MemoryView& piece, bool is_last, StreamState& state,
                const Control& control) override {
    const std::vector<uint32_t> found = state.row;
    const std::array bounds{0U, static_cast<uint32_t>(piece.size)};
    const Haystack texts(piece, bounds, rules_.source.encoding);
    ForEachRule(piece.size, control, [&](size_t rule, Matcher& matcher) {
      if (HasBit(found, rule)) return;
      std::vector<uint64_t>& live = state.live[rule];
      for (uint32_t p = 0; p < 64 * live.size(); ++p) {
        if (((live[p / 64] >> (p % 64)) & 1) != 0) matcher.live.push_back(p);
      }
      if ((!state.begun && matcher.Take(kEdge)) || matcher.Take(texts[0]) ||
          (is_last && matcher.Take(kEdge))) {
        Report(state.row, rule);
      }
      std::ranges::fill(live, 0);
      for (const uint32_t p : matcher.live) live[p / 64] |= uint64_t{1} << (p % 64);
    });
  }

 private:
  void ForEachRule(uint64_t symbols, const Control& control, const auto& work) const {
    constexpr uint64_t kWorthAThread = 100'000;
    ParallelFor(automata_.size(), 1 + (kWorthAThread / (symbols + 1)), [&](uint64_t rule) {
      Matcher matcher(automata_[rule], control);
      work(rule, matcher);
    });
  }

  void Report(std::span<uint32_t> row, size_t rule) {
    const std::scoped_lock lock(mutex_);
    SetBit(row, rule);
  }

  const Rules& rules_;
  std::vector<Automaton> automata_;
  std::mutex mutex_;
};

}  // namespace

std::unique_ptr<Engine> MakeHostEngine(const Rules& rules) {
  return std::make_unique<HostEngine>(rules);
}

}  // namespace kiln::impl::scan
