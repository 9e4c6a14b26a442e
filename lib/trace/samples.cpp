#include "trace/samples.hpp"

#include <algorithm>

#include "trace/global/reference.hpp"
#include "trace/reference.hpp"

namespace kiln::impl::trace {

Samples::Samples(const Request& request, uint64_t drawn_row)
    : layout_(&request.layout()),
      count_(request.count),
      rows_{drawn_row, std::max<uint64_t>(request.count, 1) - 1} {
  for (size_t i = 0; i < rows_.size(); ++i) {
    if (request.records.host == nullptr || rows_[i] >= count_) continue;
    const std::span record = request.records.host_bytes().subspan(rows_[i] * request.record_bytes(),
                                                                  request.record_bytes());
    sent_[i].assign(record.begin(), record.end());
  }
}

uint32_t Samples::words() const {
  const uint32_t summary_words = layout_->kind == kGlobal ? global::kSummaryWords : 0;
  return (kSampledRows * (layout_->record_words + layout_->width)) + summary_words;
}

bool Samples::operator()(std::span<const uint32_t> samples) const {
  const bool is_global = layout_->kind == kGlobal;
  std::span<const uint32_t> row;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const std::span record =
        std::as_bytes(samples.first(rows_[i] < count_ ? layout_->record_words : 0));
    row = samples.subspan(layout_->record_words, layout_->width);
    samples = samples.subspan(layout_->record_words + layout_->width);
    if (!sent_[i].empty() && !std::ranges::equal(record, sent_[i])) return false;
    const bool is_right =
        is_global ? global::MayBeRow(record, rows_[i], row) : MayBeRowOf(*layout_, record, row);
    if (!is_right) return false;
  }
  return !is_global || global::MayBeSummary(samples, count_, row);
}

}  // namespace kiln::impl::trace
