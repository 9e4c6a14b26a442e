#include "scan/locate/locator.hpp"

#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "scan/presence.hpp"

namespace kiln::impl::scan {
namespace {

// A task has about so many bytes to read.
constexpr uint32_t kTaskBytes = 128 * kKiB;
// What an area costs besides its bytes.
constexpr uint32_t kAreaBytes = 32;

// A part of a region that a match may touch. `last` belongs to it, and may be the region's size.
struct Area {
  uint32_t region, first, last;
  bool has_lead;  // Whether such a match may start before it.
};

// Some areas of one rule, in order. No match of another task's reaches into them.
struct Task {
  uint32_t rule;
  std::vector<Area> areas{};
  Cursor cursor{};
  std::vector<Span> spans{};
};

// Sorts the areas, and joins those that meet.
void Join(std::vector<Area>& areas) {
  const auto place = [](const Area& area) { return uint64_t{area.region} << 32 | area.first; };
  if (!std::ranges::is_sorted(areas, {}, place)) std::ranges::sort(areas, {}, place);
  auto kept = areas.begin();
  for (const Area& area : areas) {
    if (area.region == kept->region && area.first <= kept->last) {
      kept->last = std::max(kept->last, area.last);
      kept->has_lead = kept->has_lead || area.has_lead;
    } else {
      *++kept = area;
    }
  }
  areas.erase(kept + 1, areas.end());
}

// Merges the tasks' lists, each of which is in order.
std::vector<Span> Merged(std::span<Task> tasks) {
  if (tasks.empty()) return {};
  if (tasks.size() == 1) return std::move(tasks.front().spans);
  const std::vector<Span> first = Merged(tasks.first(tasks.size() / 2));
  const std::vector<Span> second = Merged(tasks.subspan(tasks.size() / 2));
  std::vector<Span> both;
  both.reserve(first.size() + second.size());
  std::ranges::merge(first, second, std::back_inserter(both), ComesBefore);
  return both;
}

// One call of Locate.
class Location {
 public:
  Location(const Rules& rules, Searchers& searchers, const MarkedText& marked,
           const Control& control)
      : rules_(rules),
        searchers_(searchers),
        marked_(marked),
        control_(control),
        areas_(rules.source.patterns.size()) {
    for (const Mark& mark : marked.marks) {
      const uint32_t at = PlaceOf(mark);
      if (IsUnsure(mark)) {
        AddArea(Pair::Of(mark), at - (at % kTile), at - (at % kTile) + kTile);
      } else {
        AddArea(Pair::Of(mark), at, at - (at % kMarkBytes) + kMarkBytes);
      }
    }
    ForEachBytelessPair(rules.tables, marked.bounds,
                        [&](Pair pair) { AddArea(pair, 0, UINT32_MAX); });
    for (size_t rule = 0; rule < marked.open.size(); ++rule) {
      if (marked.open[rule] > marked.bounds[1]) continue;
      areas_[rule].push_back(
          {0, static_cast<uint32_t>(marked.open[rule]), marked.bounds[1], false});
    }
  }

  std::vector<Span> Run(std::span<Cursor> cursors) {
    for (uint32_t rule = 0; rule < areas_.size(); ++rule) {
      if (!areas_[rule].empty()) AddTasks(rule, cursors.empty() ? Cursor() : cursors[rule]);
    }
    const uint64_t grain = 1 + (tasks_.size() * kTaskBytes / 8 / (bytes_ + 1));
    ParallelFor(tasks_.size(), grain, [&](uint64_t index) { Search(tasks_[index]); });
    for (const Task& task : tasks_) {
      if (!cursors.empty()) cursors[task.rule] = task.cursor;
    }
    return Merged(tasks_);
  }

 private:
  [[nodiscard]] Text TextOf(uint32_t region) const {
    return {RegionOf(marked_.haystack, marked_.bounds, region), rules_.source.encoding,
            marked_.has_end};
  }

  // Adds what the pair's region has between two indexes of the haystack.
  void AddArea(Pair pair, uint32_t first, uint32_t last) {
    const uint32_t begin = marked_.bounds[pair.region];
    const uint32_t end = marked_.bounds[pair.region + 1];
    areas_[pair.rule].push_back(
        {pair.region, std::max(first, begin) - begin, std::min(last, end) - begin, true});
  }

  // A task may end with a region, or with a byte that no match holds.
  void AddTasks(uint32_t rule, Cursor cursor) {
    Join(areas_[rule]);
    const std::shared_ptr<const Searcher> searcher = searchers_.Borrow(rule);
    const auto gap_in = [&](uint32_t region, uint32_t from, uint32_t to) {
      const std::string_view bytes = TextOf(region).bytes;
      while (from < to && searcher->MayHold(bytes[from])) ++from;
      return from;
    };
    uint64_t bytes = 0;
    const auto start_task = [&] {
      tasks_.push_back({.rule = rule, .cursor = cursor});
      bytes = 0;
    };
    const auto add = [&](Area area) {
      tasks_.back().areas.push_back(area);
      bytes += kAreaBytes + area.last - area.first;
      bytes_ += kAreaBytes + area.last - area.first;
    };
    start_task();
    for (Area area : areas_[rule]) {
      if (bytes >= kTaskBytes) {
        const Area& before = tasks_.back().areas.back();
        if (before.region != area.region ||
            gap_in(area.region, before.last, area.first) < area.first)
          start_task();
      }
      while (area.last - area.first > kTaskBytes) {
        const uint32_t gap = gap_in(area.region, area.first + kTaskBytes, area.last);
        if (gap == area.last) break;
        add({area.region, area.first, gap, area.has_lead});
        start_task();
        area.first = gap + 1;
      }
      add(area);
    }
  }

  void Search(Task& task) const {
    control_.ThrowIfCancelled();
    const std::shared_ptr<Searcher> searcher = searchers_.Borrow(task.rule);
    Cursor& cursor = task.cursor;
    uint32_t region = task.areas.front().region;
    task.spans.reserve(task.areas.size());
    for (const Area& area : task.areas) {
      if (std::exchange(region, area.region) != area.region) cursor = {};
      const Text text = TextOf(region);
      const uint32_t lead = area.has_lead ? rules_.tables.lengths[task.rule].lead : 0;
      const uint64_t lowest =
          std::max<uint64_t>(cursor.at, area.first - std::min(area.first, lead));
      uint64_t start = area.first;
      while (start > lowest && searcher->MayHold(text.bytes[start - 1])) --start;
      cursor.at = std::max(cursor.at, start);
      if (!SearchArea(*searcher, text, area, task)) return;
    }
  }

  // Returns false if it meets a match that more text could change.
  bool SearchArea(Searcher& searcher, const Text& text, const Area& area, Task& task) const {
    Cursor& cursor = task.cursor;
    for (size_t from = text.Aligned(cursor.at); from <= area.last; from = text.Aligned(cursor.at)) {
      Walk walk = searcher.StartAt(text, from);
      searcher.WalkForward(walk, text, area.last, control_);
      if (!text.has_end && walk.at == text.size() && !walk.has_ended()) {
        cursor.at = searcher.WalkFromEnd(text, from, control_).matched;
        return false;
      }
      if (walk.matched == kNowhere) {
        cursor.at = walk.at;
        break;
      }
      const size_t start = searcher.StartOf(walk, text, from, control_);
      if (cursor.Pass(start, walk.matched))
        task.spans.push_back({area.region, task.rule, start, walk.matched});
    }
    return true;
  }

  const Rules& rules_;
  Searchers& searchers_;
  const MarkedText& marked_;
  const Control& control_;
  std::vector<std::vector<Area>> areas_;  // Each rule's.
  std::vector<Task> tasks_;
  uint64_t bytes_ = 0;  // What all tasks have to read.
};

}  // namespace

std::vector<Span> Locator::Locate(const MarkedText& text, const Control& control,
                                  std::span<Cursor> cursors) {
  return Location(rules_, searchers_, text, control).Run(cursors);
}

std::vector<Span> Locator::Groups(uint32_t rule, std::string_view bytes, size_t from,
                                  const Control& control) {
  std::vector<Span> groups{{0, rule, kNowhere, kNowhere}};
  std::shared_ptr<Searcher> searcher;
  try {
    searcher = searchers_.Borrow(rule);
  } catch (const PatternError&) {
    return groups;
  }
  groups.resize(1 + searcher->group_count(), groups.front());
  if (!rules_.tables.CanMatch(rule)) return groups;
  const Text text{bytes, rules_.source.encoding};
  from = text.Aligned(from);
  Walk walk = searcher->StartAt(text, from);
  searcher->WalkForward(walk, text, text.size(), control);
  if (walk.matched == kNowhere) return groups;
  const std::vector<uint64_t> slots =
      searcher->Groups(text, searcher->StartOf(walk, text, from, control), walk.matched);
  for (size_t group = 0; group < groups.size(); ++group)
    groups[group] = {0, rule, slots[2 * group], slots[(2 * group) + 1]};
  return groups;
}

}  // namespace kiln::impl::scan
