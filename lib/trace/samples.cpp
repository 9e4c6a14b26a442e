#include "trace/samples.hpp"

#include <algorithm>

#include "trace/reference.hpp"

namespace kiln::trace {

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

bool Samples::operator()(std::span<const uint32_t> samples) const {
  for (size_t i = 0; i < rows_.size(); ++i) {
    const std::span sample = samples.subspan(i * (layout_->record_words + layout_->width));
    const std::span record =
        std::as_bytes(sample.first(rows_[i] < count_ ? layout_->record_words : 0));
    if (!sent_[i].empty() && !std::ranges::equal(record, sent_[i])) return false;
    if (!MayBeRowOf(*layout_, record, sample.subspan(layout_->record_words, layout_->width)))
      return false;
  }
  return true;
}

}  // namespace kiln::trace
