#include "secrets/decode/patches.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kiln::impl::secrets {

Patches::Patch Patches::At(uint64_t index) const {
  Patch patch{};
  CopyValues(list_, index * sizeof(Patch), std::span<Patch>(&patch, 1));
  return patch;
}

uint64_t Patches::CountBefore(uint64_t offset) const {
  uint64_t low =
      kBlockPatches * (std::ranges::upper_bound(*block_ends_, offset) - block_ends_->begin());
  for (uint64_t high = std::min(count(), low + kBlockPatches); low < high;) {
    const uint64_t middle = std::midpoint(low, high);
    if (At(middle).decoded.end <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Span Patches::SourceOf(uint64_t offset) const {
  const uint64_t before = CountBefore(offset);
  if (before < count() && At(before).decoded.start <= offset) return At(before).encoded;
  const Patch last = before != 0 ? At(before - 1) : Patch{};
  const uint64_t source = last.encoded.end + (offset - last.decoded.end);
  return {.start = source, .end = source + 1};
}

Span Patches::Undone(Span span) const {
  const uint64_t start = SourceOf(span.start).start;
  return {.start = start, .end = span.size() != 0 ? SourceOf(span.end - 1).end : start};
}

Encodings Patches::Touching(Span span) const {
  Encodings touched = 0;
  for (uint64_t index = span.start != 0 ? CountBefore(span.start - 1) : 0; index < count();
       ++index) {
    const Patch patch = At(index);
    if (patch.part_start <= span.end) touched |= patch.encodings;
    if (patch.decoded.start > span.end) break;
  }
  return touched;
}

void Patches::Copy(const Text& encoded, uint64_t offset, std::span<char> to) const {
  const uint64_t end = offset + to.size();
  const uint64_t first = CountBefore(offset);
  std::vector<Patch> patches(std::min(count(), CountBefore(end) + 1) - first);
  CopyValues(list_, first * sizeof(Patch), std::span(patches));
  std::erase_if(patches, [&](const Patch& patch) { return patch.decoded.start >= end; });

  // Each source is read once, since it may be a file. The first and the last patch may be long.
  const auto stored = [&](const Patch& patch, uint64_t at) {
    return patch.stored_at + std::clamp(at, patch.decoded.start, patch.decoded.end) -
           patch.decoded.start;
  };
  const auto is_patched = [&](uint64_t at, const Patch& patch) {
    return patch.decoded.start <= at && at < patch.decoded.end;
  };
  Span plain_part = Undone({.start = offset, .end = end});
  Span stored_part;
  if (!patches.empty()) {
    stored_part = {.start = stored(patches.front(), offset), .end = stored(patches.back(), end)};
    if (is_patched(offset, patches.front())) plain_part.start = patches.front().encoded.end;
    if (is_patched(end - 1, patches.back())) plain_part.end = patches.back().encoded.start;
    plain_part.end = std::max(plain_part.end, plain_part.start);
  }
  std::vector<char> plain_buffer, stored_buffer;
  const std::string_view plain = encoded.Read(plain_part, plain_buffer);
  std::string_view decoded = bytes_.Read(stored_part, stored_buffer);

  uint64_t done = 0;
  uint64_t source = plain_part.start;
  const auto copy_plain = [&](uint64_t until) {
    if (offset + done >= until) return;
    done += plain.copy(to.data() + done, until - offset - done, source - plain_part.start);
  };
  for (const Patch& patch : patches) {
    copy_plain(patch.decoded.start);
    const size_t size = decoded.copy(to.data() + done, patch.decoded.end - offset - done);
    decoded.remove_prefix(size);
    done += size;
    source = patch.encoded.end;
  }
  copy_plain(end);
}

Text Patches::AppliedTo(const Text& encoded) const {
  const Patch last = At(count() - 1);
  const auto fetch = [self = *this, encoded](uint64_t offset, std::span<char> to) {
    // A step's patches are all in memory, and each byte may have one.
    constexpr size_t kStep = 128 * kKiB;
    for (size_t at = 0; at < to.size(); at += kStep) {
      self.Copy(encoded, offset + at, to.subspan(at, std::min(kStep, to.size() - at)));
    }
  };
  return {fetch, last.decoded.end + (encoded.size() - last.encoded.end)};
}

void Patches::Builder::Append(const Patch& patch) {
  list_.AppendValue(patch);
  if (list_.size() % (kBlockPatches * sizeof(Patch)) == 0) block_ends_.push_back(patch.decoded.end);
}

void Patches::Builder::StartPart(Encoding encoding) {
  encodings_ = 1U << static_cast<unsigned>(encoding);
  is_part_new_ = true;
}

void Patches::Builder::Replace(Span encoded, std::string_view decoded) {
  const bool is_part_new = std::exchange(is_part_new_, false);
  const Patch before = last_.value_or(Patch{});
  Patch patch = before;
  if (is_part_new || before.encoded.end != encoded.start) {
    if (last_) Append(before);
    const uint64_t start = DecodedOffset(encoded.start);
    patch = {.encoded = encoded,
             .decoded = {.start = start, .end = start},
             .stored_at = bytes_.size(),
             .part_start = is_part_new ? start : before.part_start,
             .encodings = encodings_};
  }
  patch.encoded.end = encoded.end;
  patch.decoded.end += decoded.size();
  bytes_.Append(decoded);
  last_ = patch;
}

Patches Patches::Builder::Finish() && {
  Patches patches;
  if (!last_) return patches;
  Append(*last_);
  patches.block_ends_ = std::make_shared<const std::vector<uint64_t>>(std::move(block_ends_));
  patches.list_ = std::move(list_).Finish();
  patches.bytes_ = std::move(bytes_).Finish();
  return patches;
}

}  // namespace kiln::impl::secrets
