#include "postdata/commands/notices.hpp"

#include <fmt/format.h>

#include "kiln/failure.hpp"
#include "postdata/storage/links.hpp"

namespace kiln::impl::postdata {

void NoteBrokenLinks(const Directory& directory, const Listener& listener) {
  // A drive may hold thousands of files, so each folder gets a few lines.
  constexpr uint64_t kNamedPerFolder = 4;
  std::map<Path, uint64_t> links_into;
  for (const auto& [name, target] : directory.broken_links) {
    if (++links_into[target.parent_path()] > kNamedPerFolder) continue;
    listener.Notice(fmt::format("{} is missing: {}", name, DescribeBrokenLink(target)));
  }
  for (const auto& [folder, links] : links_into) {
    if (links <= kNamedPerFolder) continue;
    listener.Notice(
        fmt::format("{} links in all lead to missing files in {}", links, QuotePath(folder)));
  }
}

void NoteRangeBeyondPart(const Directory& directory, FileRange range, const Listener& listener) {
  const std::optional<FileRange> part = directory.part();
  if (!part || part->Contains(range)) return;
  listener.Notice(
      fmt::format("this directory was made as a part, with {}, but this run covers {}. For the "
                  "part alone, give --from-file {} --to-file {}",
                  part->Describe(), range.Describe(), part->first, part->end - 1));
}

void NoteOddParameters(const Parameters& parameters, bool has_node_id, const Listener& listener) {
  const Layout& layout = parameters.layout;
  if (layout.units < KILN_POSTDATA_MAINNET_MIN_UNITS ||
      layout.units > KILN_POSTDATA_MAINNET_MAX_UNITS) {
    listener.Notice(fmt::format("NumUnits is {}; mainnet takes {} to {} units", layout.units,
                                KILN_POSTDATA_MAINNET_MIN_UNITS, KILN_POSTDATA_MAINNET_MAX_UNITS));
  }
  if (layout.labels_per_unit != KILN_POSTDATA_MAINNET_LABELS_PER_UNIT ||
      parameters.n != KILN_POSTDATA_MAINNET_N) {
    listener.Notice(fmt::format("this is not mainnet data, which has N={} and {} labels a unit",
                                KILN_POSTDATA_MAINNET_N, KILN_POSTDATA_MAINNET_LABELS_PER_UNIT));
  }
  if (has_node_id && parameters.node_id == Id{}) {
    listener.Notice(
        "warning: the node id is all zeros; no node has its key, so none can use this data");
  }
  if (parameters.commitment_atx_id == Id{}) {
    listener.Notice(
        "warning: the commitment ATX id is all zeros; the network will not accept this data");
  }
}

void AnnounceStart(const Directory& directory, const Parameters& parameters, bool has_node_id,
                   FileRange range, const Listener& listener) {
  if (listener.on_starting == nullptr) return;
  const Layout& layout = parameters.layout;
  auto outline = Sized<kiln_postdata_outline>();
  outline.node_id = has_node_id ? parameters.node_id.data() : nullptr;
  outline.commitment_atx_id = parameters.commitment_atx_id.data();
  outline.units = layout.units;
  outline.total_files = layout.files();
  outline.first_file = range.first;
  outline.file_count = range.end - range.first;
  outline.labels = layout.FirstLabel(range.end - 1) + layout.LabelsIn(range.end - 1) -
                   layout.FirstLabel(range.first);
  outline.stored_labels = directory.StoredLabels(layout, range);
  listener.on_starting(listener.user_data, &outline);
}

}  // namespace kiln::impl::postdata
