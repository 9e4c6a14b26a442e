#include "postdata/commands/task.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "post/reference.hpp"

namespace kiln::impl::postdata {
namespace {

// "config mismatch" is postcli's phrase, which people search for.
[[noreturn]] void Mismatch(const Place& place, const char* field, const auto& stored,
                           const auto& requested, const char* remedy = "") {
  Fail(KILN_ERROR_MISMATCH, "config mismatch: {} has {} {}, not {}. Nothing was changed{}",
       QuotePath(place), field, stored, requested, remedy);
}

void RequireSame(const Place& place, const char* field, uint64_t stored, uint64_t requested) {
  if (requested != 0 && requested != stored) Mismatch(place, field, stored, requested);
}

void RequireSame(const Place& place, const char* field, const Id& stored,
                 const std::optional<Id>& requested) {
  if (requested && *requested != stored) Mismatch(place, field, Hex(stored), Hex(*requested));
}

struct Probe {
  uint64_t position;
  Label label;
};

// Adds a few of the file's labels. Zeros are left out, since they say nothing about parameters.
void AddProbes(const Directory& directory, uint64_t number, uint64_t first_position,
               uint64_t stored, std::vector<Probe>& probes) {
  try {
    const File file(directory.FilePath(number), File::Mode::kRead);
    for (const uint64_t index : {uint64_t{0}, stored / 2, stored - 1}) {
      const Label label = ReadLabels(file, index, 1).front();
      if (label != Label{}) probes.push_back({first_position + index, label});
    }
  } catch (const Failure&) {
    return;  // An unreadable file is no evidence either. Whoever needs it reports it.
  }
}

// Returns a few labels from files that are spread over the whole directory.
std::vector<Probe> TakeProbes(const Directory& directory, const Layout& layout) {
  constexpr size_t kMaxFiles = 8;
  std::vector<uint64_t> files;
  for (const auto& [file, bytes] : directory.sizes) {
    if (directory.StoredLabels(layout, file) != 0) files.push_back(file);
  }
  std::vector<Probe> probes;
  for (size_t i = 0; i < files.size(); i += DivideUp(files.size(), kMaxFiles)) {
    AddProbes(directory, files[i], layout.FirstLabel(files[i]),
              directory.StoredLabels(layout, files[i]), probes);
  }
  return probes;
}

bool AnyMatches(std::span<const Probe> probes, const post::Key& key, uint32_t n) {
  post::Reference hash(n);
  return std::ranges::any_of(probes, [&](const Probe& probe) {
    return LabelOf(hash(key, probe.position)) == probe.label;
  });
}

// Returns the N that the labels were made with, or `likely` if there are none to tell by.
uint32_t DetectN(const Directory& directory, const Parameters& parameters, uint32_t likely) {
  const std::vector<Probe> probes = TakeProbes(directory, parameters.layout);
  const post::Key key = parameters.key();
  if (probes.empty() || AnyMatches(probes, key, likely)) return likely;
  for (uint32_t n = 2; n <= KILN_POST_MAX_N; n *= 2) {
    // The largest N take most of a second a label.
    const size_t count = n <= 2 * KILN_POSTDATA_MAINNET_N ? probes.size() : 1;
    if (n != likely && AnyMatches(std::span(probes).first(count), key, n)) return n;
  }
  Fail(KILN_ERROR_MISMATCH,
       "config mismatch: at no N do the labels in {} belong to NodeId {}, CommitmentAtxId {} and "
       "MaxFileSize {}. That points to wrong parameters, not damage. Nothing was changed",
       QuotePath(directory.place), Hex(parameters.node_id), Hex(parameters.commitment_atx_id),
       parameters.layout.max_file_size);
}

// File 0 is the same at any file size, so it cannot show a wrong one. The longest file suggests
// another size, and the later files tell whether it is the true one.
void RequireNoOtherFileSize(const Directory& directory, const Parameters& parameters) {
  Parameters other = parameters;
  other.layout.max_file_size = 0;
  for (const auto& [file, bytes] : directory.sizes) {
    other.layout.max_file_size = std::max(other.layout.max_file_size, bytes);
  }
  const uint64_t labels = other.layout.labels_per_file();
  if (labels == 0 || labels == parameters.layout.labels_per_file()) return;
  std::vector<Probe> probes = TakeProbes(directory, other.layout);
  std::erase_if(probes, [&](const Probe& probe) { return probe.position < labels; });
  if (AnyMatches(probes, other.key(), other.n)) {
    Mismatch(directory.place, "files of MaxFileSize", other.layout.max_file_size,
             parameters.layout.max_file_size);
  }
}

void SettleN(const Directory& directory, Parameters& parameters, uint32_t requested) {
  if (parameters.n == 0) {
    parameters.n =
        DetectN(directory, parameters, requested != 0 ? requested : KILN_POSTDATA_MAINNET_N);
  }
  RequireSame(directory.place, "scrypt N", parameters.n, requested);
}

Parameters ForNewDirectory(Task& task) {
  const Directory& directory = task.directory;
  const Requested& requested = task.requested;
  task.RequireLinkTargets({});
  if (!requested.commitment_atx_id || requested.layout.units == 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} has no {} to continue from, so {} must be given",
         QuotePath(directory.place), kMetadataName,
         requested.layout.units == 0 ? "the units" : "the commitment ATX id");
  }
  Parameters parameters{.commitment_atx_id = *requested.commitment_atx_id,
                        .layout = NewLayout(requested.layout)};
  const std::optional<KeyFile> key = ReadKey(directory.place);
  RequireKeyOf(key, requested.node_id);
  parameters.node_id = key ? key->node_id : requested.node_id.value_or(Id{});
  task.needs_key = !key && !requested.node_id;
  task.Settle(parameters);
  const bool has_other_files = !directory.sizes.empty() || task.range != task.layout().all_files();
  const bool has_key_on_absent_drive =
      directory.broken_links.contains(kKeyName) || directory.broken_links.contains(kOldKeyName);
  if (task.needs_key && (has_other_files || has_key_on_absent_drive)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "the node id must be given: a new key would not match the other files of this data");
  }
  SettleN(directory, parameters, requested.n);
  return parameters;
}

}  // namespace

void RequireAgreement(const Place& place, const Parameters& stored, const Requested& requested) {
  RequireSame(place, "NodeId", stored.node_id, requested.node_id);
  RequireSame(place, "CommitmentAtxId", stored.commitment_atx_id, requested.commitment_atx_id);
  RequireSame(place, "LabelsPerUnit", stored.layout.labels_per_unit,
              requested.layout.labels_per_unit);
  RequireSame(place, "MaxFileSize", stored.layout.max_file_size, requested.layout.max_file_size);
  RequireSame(place, "NumUnits", stored.layout.units, requested.layout.units);
  if (stored.n != 0) RequireSame(place, "scrypt N", stored.n, requested.n);
}

void RequireKeyOf(const std::optional<KeyFile>& key, const std::optional<Id>& node_id) {
  if (key) RequireSame(key->place, "NodeId", key->node_id, node_id);
}

Parameters StoredParameters(const Directory& directory, const Requested& requested) {
  Parameters stored = directory.RequireMetadata().parameters;
  RequireAgreement(directory.place, stored, requested);
  RequireKeyOf(ReadKey(directory.place), stored.node_id);
  SettleN(directory, stored, requested.n);
  return stored;
}

Parameters ParametersForInit(Task& task) {
  if (!task.directory.metadata) return ForNewDirectory(task);
  Requested apart_from_units = task.requested;
  const uint64_t units = std::exchange(apart_from_units.layout.units, 0);
  Parameters parameters = StoredParameters(task.directory, apart_from_units);
  if (units == 0) return parameters;
  if (units < parameters.layout.units && !task.Has(KILN_POSTDATA_SHRINK)) {
    Mismatch(task.directory.place, "NumUnits", parameters.layout.units, units,
             "; to delete the labels beyond, ask to shrink (--shrink, or KILN_POSTDATA_SHRINK)");
  }
  parameters.layout.units = units;
  parameters.layout.Validate();
  return parameters;
}

Layout NewLayout(Layout requested) {
  if (requested.labels_per_unit == 0)
    requested.labels_per_unit = KILN_POSTDATA_MAINNET_LABELS_PER_UNIT;
  if (requested.max_file_size == 0) requested.max_file_size = KILN_POSTDATA_DEFAULT_MAX_FILE_SIZE;
  // postcli refuses smaller files, and the prover misreads those that split a label.
  if (requested.max_file_size < 1024 || requested.max_file_size % kLabelBytes != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "MaxFileSize is {}; it must be a multiple of 16 from 1024 up",
         requested.max_file_size);
  }
  requested.Validate();
  return requested;
}

void RequireMatchingLabels(const Directory& directory, const Parameters& parameters) {
  directory.RequireReadable();
  RequireNoOtherFileSize(directory, parameters);
  RequireSame(directory.place, "labels of scrypt N", DetectN(directory, parameters, parameters.n),
              parameters.n);
}

void RequireOwnLabels(const Directory& directory, Parameters parameters) {
  SettleN(directory, parameters, 0);
  for (const auto& [file, bytes] : directory.sizes) {
    if (bytes < kLabelBytes) continue;
    std::vector<Probe> probes;
    AddProbes(directory, file, parameters.layout.FirstLabel(file), bytes / kLabelBytes, probes);
    if (probes.empty() || AnyMatches(probes, parameters.key(), parameters.n)) continue;
    Fail(KILN_ERROR_MISMATCH,
         "config mismatch: the labels in {} do not belong to NodeId {} and CommitmentAtxId {}. "
         "Nothing was changed",
         QuotePath(directory.FilePath(file)), Hex(parameters.node_id),
         Hex(parameters.commitment_atx_id));
  }
}

}  // namespace kiln::impl::postdata
