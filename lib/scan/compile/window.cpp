#include "scan/compile/window.hpp"

namespace kiln::impl::scan {

Windows::Windows(const Automaton& automaton, Encoding encoding)
    : automaton_(automaton), encoding_(encoding), whole_(Along(true)) {
  for (uint32_t p = 0; p < automaton.size() && native_.empty(); ++p) {
    if (IsForeign(p)) native_ = Along(false);
  }
}

const Window& Windows::Usual(uint32_t position) const {
  return native_.empty() || IsForeign(position) ? whole_[position] : native_[position];
}

std::vector<Window> Windows::Sharp(uint32_t position) const {
  if (native_.empty() || Usual(position) == Whole(position)) return {Whole(position)};
  std::vector<Window> windows;
  if (!native_[position].back().empty()) windows.push_back(native_[position]);
  // Each place where a path may first meet a foreign position gets a window.
  Window before{};
  std::vector reached{position};
  for (size_t place = 0; place < kPlaces; ++place) {
    Window window = before;
    for (const uint32_t p : reached) {
      if (IsForeign(p)) {
        for (size_t i = place; i < kPlaces; ++i) window[i] |= whole_[p][i - place];
      } else {
        before[place] |= whole_[p][0];
      }
    }
    if (!window.back().empty()) windows.push_back(window);
    std::erase_if(reached, [&](uint32_t p) { return IsForeign(p); });
    reached = automaton_.follow.After(reached);
  }
  return windows;
}

bool Windows::IsForeign(uint32_t position) const {
  const Symbols& symbols = automaton_.symbols(position);
  return (symbols & kHighBytes) == symbols;
}

std::vector<Window> Windows::Along(bool foreign_paths) const {
  std::vector<Window> windows(automaton_.size());
  std::vector<uint32_t> positions;
  positions.reserve(automaton_.size());
  for (uint32_t p = 0; p < automaton_.size(); ++p) {
    if (!foreign_paths && IsForeign(p)) continue;
    positions.push_back(p);
    const Symbols& symbols = automaton_.symbols(p);
    // Where the region ends, the haystack has the next region's bytes.
    windows[p][0] = symbols.Has(kEdge) ? kAnyByte : symbols;
    if (encoding_ == Encoding::kUtf8 && symbols.Has(kStrayByte)) windows[p][0] |= kHighBytes;
  }
  for (size_t place = 1; place < kPlaces; ++place) {
    for (const uint32_t p : positions) {
      Symbols& bytes = windows[p][place];
      if (automaton_.positions[p].last) bytes = kAnyByte;
      for (const uint32_t next : automaton_.follow[p]) bytes |= windows[next][place - 1];
    }
  }
  return windows;
}

}  // namespace kiln::impl::scan
