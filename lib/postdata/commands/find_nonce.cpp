#include "postdata/commands/find_nonce.hpp"

#include "core/error.hpp"
#include "postdata/commands/nonce.hpp"
#include "postdata/commands/notices.hpp"

namespace kiln::impl::postdata {

void FindNonce(const Path& path, const RequestedParameters& requested, DevicePool& pool) {
  const std::unique_ptr<Writer> writer = Writer::IfPresent(path, {}, pool.control());
  const Directory directory = LookAt(path, writer);
  NoteBrokenLinks(directory, pool.listener());
  const Parameters parameters = StoredParameters(directory, requested);
  const Layout& layout = parameters.layout;
  const FileRange range = RequestedRange(requested, layout);
  directory.RequireReadable();
  RequireMatchingLabels(directory, parameters);
  AnnounceStart(directory, parameters, true, range, pool.listener());
  const auto is_incomplete = [&](uint64_t file) {
    return file < range.end && directory.StoredLabels(layout, file) < layout.LabelsIn(file);
  };
  for (uint64_t file = range.first; file < range.end; ++file) {
    if (!is_incomplete(file)) continue;
    const uint64_t first = file;
    while (is_incomplete(file + 1)) ++file;
    pool.listener().Notice(FileName(first) +
                           (file == first ? " is" : " to " + FileName(file) + " are") +
                           " missing or incomplete");
  }
  // A recorded nonce must stand for every stored label, so without one the range cannot save time.
  const auto recorded = Qualify(parameters, directory.RequireMetadata().nonce);
  const FileRange scanned = recorded ? range : FileRange{0, layout.files()};
  const auto nonce = Better(layout, recorded, ScanForNonce(directory, parameters, scanned, pool));
  if (!nonce) {
    Fail(KILN_ERROR_DAMAGED,
         "no label in {} qualifies as the nonce; init completes the data and searches past it",
         QuotePath(path));
  }
  NonceKeeper(*writer, parameters, directory.metadata).Start(nonce);
}

}  // namespace kiln::impl::postdata
