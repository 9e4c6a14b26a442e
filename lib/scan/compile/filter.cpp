#include "scan/compile/filter.hpp"

namespace kiln::impl::scan {
namespace {

std::vector<uint64_t> EntriesOf(std::span<const Outline> windows,
                                std::span<const uint32_t> buckets) {
  // For each bucket, place and code there, the codes that may come before it.
  std::vector<std::array<std::array<Codes, kCodes>, kPlaces>> allowed(kBuckets);
  for (size_t i = 0; i < windows.size(); ++i) {
    for (size_t place = 0; place < kPlaces; ++place) {
      ForEachCode(windows[i].codes[place + 1], [&](uint32_t second) {
        allowed[buckets[i]][place][second] |= windows[i].codes[place];
      });
    }
  }
  std::vector entries(kFilterWords, ~uint64_t{0});
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    for (size_t place = 0; place < kPlaces; ++place) {
      const uint64_t bit = uint64_t{1} << ((8 * (kPlaces - 1 - place)) + (bucket % 8));
      for (size_t second = 0; second < kCodes; ++second) {
        ForEachCode(allowed[bucket][place][second], [&](uint32_t first) {
          entries[((first + (kCodes * second)) * kEntryWords) + (bucket / 8)] &= ~bit;
        });
      }
    }
  }
  return entries;
}

// Appends the triggers in order of their slots.
void FillSlots(std::vector<Trigger> triggers, std::span<const Outline> windows,
               std::span<const uint32_t> buckets, FilterTables& tables) {
  Filter& filter = tables.header;
  std::ranges::fill(filter.key_masks, ~uint64_t{0});
  for (size_t i = 0; i < triggers.size(); ++i) {
    triggers[i].mask = windows[i].mask;
    triggers[i].value = windows[i].value;
    filter.key_masks[buckets[i]] &= windows[i].mask;
  }
  // Most slots stay empty, so that most false hits end there.
  const size_t slot_count = 8 * std::bit_ceil(triggers.size());
  filter.slot_shift = 64 - static_cast<uint32_t>(std::countr_zero(slot_count));
  const auto slot_of = [&](size_t i) {
    return SLOT_OF(triggers[i].value & filter.key_masks[buckets[i]], buckets[i], filter.slot_shift);
  };
  // Each slot is filled from its end.
  tables.slots.resize(slot_count + 1);
  tables.slots.front() = static_cast<uint32_t>(tables.triggers.size());
  for (size_t i = 0; i < triggers.size(); ++i) ++tables.slots[slot_of(i)];
  std::partial_sum(tables.slots.begin(), tables.slots.end(), tables.slots.begin());
  tables.triggers.resize(tables.slots.back());
  for (size_t i = 0; i < triggers.size(); ++i) {
    const uint32_t index = --tables.slots[slot_of(i)];
    tables.triggers[index] = triggers[i];
  }
}

}  // namespace

void Triggers::Append(const Triggers& more) {
  at_start.insert(at_start.end(), more.at_start.begin(), more.at_start.end());
  at_end.insert(at_end.end(), more.at_end.begin(), more.at_end.end());
  in_text.insert(in_text.end(), more.in_text.begin(), more.in_text.end());
  windows.insert(windows.end(), more.windows.begin(), more.windows.end());
}

FilterTables BuildFilter(const Triggers& triggers, Encoding encoding) {
  FilterTables tables;
  tables.header.first_checked = encoding == Encoding::kUtf8 ? 0x80 : 0x100;
  tables.header.start_triggers = static_cast<uint32_t>(triggers.at_start.size());
  tables.header.end_triggers = static_cast<uint32_t>(triggers.at_end.size());
  tables.triggers = triggers.at_start;
  tables.triggers.insert(tables.triggers.end(), triggers.at_end.begin(), triggers.at_end.end());

  Symbols run_bytes;
  for (const Outline& window : triggers.windows) run_bytes |= window.run_bytes;
  std::copy_n(run_bytes.words.begin(), 4, tables.header.run_bytes);

  const std::vector<uint32_t> buckets = ChooseBuckets(triggers.windows);
  tables.entries = EntriesOf(triggers.windows, buckets);
  FillSlots(triggers.in_text, triggers.windows, buckets, tables);
  return tables;
}

}  // namespace kiln::impl::scan
