// C entry points of kiln/postdata.h.
#include "core/abi.hpp"
#include "core/text.hpp"
#include "postdata/commands/commands.hpp"
#include "postdata/commands/task.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::postdata;

namespace {

void Describe(const Directory& directory, kiln_postdata_state& state) {
  const Metadata& metadata = directory.RequireMetadata();
  const Layout& layout = metadata.parameters.layout;
  state.has_metadata = 1;
  std::ranges::copy(metadata.parameters.node_id, state.node_id);
  std::ranges::copy(metadata.parameters.commitment_atx_id, state.commitment_atx_id);
  state.units = layout.units;
  state.labels_per_unit = layout.labels_per_unit;
  state.max_file_size = layout.max_file_size;
  state.scrypt_n = metadata.parameters.n;
  state.total_labels = layout.total_labels();
  state.total_files = layout.files();
  state.stored_labels = directory.StoredLabels(layout, layout.all_files());
  for (const auto& [file, bytes] : directory.sizes) {
    if (file < layout.files() && bytes == layout.BytesIn(file)) ++state.complete_files;
  }
  if (const std::optional<FileRange> part = directory.part()) {
    state.is_part = 1;
    state.part_first_file = part->first;
    state.part_file_count = part->end - part->first;
  }
  if (metadata.nonce) {
    state.has_nonce = 1;
    state.nonce = *metadata.nonce;
    std::ranges::copy(metadata.nonce_value.value_or(Label{}), state.nonce_value);
  }
}

}  // namespace

struct kiln_postdata_job {
  ForkWatch forks;
  Job job;
};

kiln_status kiln_postdata_init(const kiln_postdata_options* options) {
  return Guard([&] { Job(options, 0).Run(); });
}

kiln_status kiln_postdata_inspect(const char* directory, kiln_postdata_state* state,
                                  kiln_postdata_file_callback each_file, void* user_data) {
  return Guard([&] {
    const Directory found(CheckedPath(directory, "directory"));
    auto ours = Sized<kiln_postdata_state>();
    const bool has_metadata = found.metadata || found.broken_links.contains(kMetadataName);
    if (const auto key = has_metadata ? std::nullopt : ReadKey(found.place)) {
      std::ranges::copy(key->node_id, ours.node_id);
    } else {
      Describe(found, ours);
    }
    ours.free_bytes = FreeSpace(found.place.path());
    ours.has_job = DirectoryLock::IsHeld(found.place) ? 1 : 0;
    WriteStruct(ours, state, "state");
    const Layout layout{ours.units, ours.labels_per_unit, ours.max_file_size};
    for (uint64_t file = 0; each_file != nullptr && file < ours.total_files; ++file) {
      each_file(user_data, file, FileName(file).c_str(), found.Bytes(file), layout.BytesIn(file));
    }
  });
}

kiln_status kiln_postdata_list_broken_links(const char* directory,
                                            kiln_postdata_link_callback each_link,
                                            void* user_data) {
  return Guard([&] {
    Required(each_link, "each_link");
    const Directory found(CheckedPath(directory, "directory"));
    for (const auto& [name, target] : found.broken_links) {
      each_link(user_data, name.c_str(), ToText(target).c_str());
    }
  });
}

kiln_status kiln_postdata_count_files(const kiln_postdata_options* options, uint64_t* count) {
  return Guard([&] {
    const kiln_postdata_options given = ReadStruct(options, "options");
    const Layout layout = NewLayout({given.units, given.labels_per_unit, given.max_file_size});
    Required(count, "count") = layout.files();
  });
}

kiln_status kiln_postdata_parse_id(const char* text, uint8_t id[32]) {
  return Guard([&] {
    const std::optional<Id> parsed = ParseId(&Required(text, "text"));
    // A key pasted by mistake must not end up in a log.
    if (std::array<uint8_t, 64> key{}; ParseHex(text, key)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "128 hex digits look like a private key; an id is {}",
           kIdForms);
    }
    if (!parsed)
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is not an id, which is {}", Quote(text), kIdForms);
    std::ranges::copy(*parsed, &Required(id, "id"));
  });
}

kiln_status kiln_postdata_verify(const kiln_postdata_options* options,
                                 const kiln_postdata_sampling* sampling, uint64_t* labels_checked) {
  uint64_t checked = 0;
  const kiln_status status = Guard([&] {
    const kiln_postdata_sampling given = ReadStruct(sampling, "sampling");
    Task task(options,
              KILN_POSTDATA_REPAIR | KILN_POSTDATA_CREATE_LINK_TARGETS | KILN_POSTDATA_LABELS_ONLY);
    Verify(task, given, checked);
  });
  if (labels_checked != nullptr) *labels_checked = checked;
  return status;
}

kiln_status kiln_postdata_recover_nonce(const kiln_postdata_options* options) {
  return Guard([&] {
    Task task(options, 0);
    FindNonce(task);
  });
}

kiln_status kiln_postdata_merge(const kiln_postdata_options* options, const char* const* parts,
                                uint64_t part_count) {
  return Guard([&] {
    if (part_count == 0)
      Fail(KILN_ERROR_INVALID_ARGUMENT, "part_count is 0; give at least one part");
    std::vector<Path> paths;
    for (const char* part : std::span(&Required(parts, "parts"), part_count)) {
      paths.push_back(CheckedPath(part, "a part"));
    }
    Merge(options, paths);
  });
}

kiln_status kiln_postdata_reset(const kiln_postdata_options* options) {
  return Guard([&] {
    Task task(options, 0);
    Reset(task);
  });
}

kiln_status kiln_postdata_job_create(const kiln_postdata_options* options, uint64_t team,
                                     kiln_postdata_job** job, uint32_t* leads) {
  return Guard([&] {
    kiln_postdata_job*& created = ClearedOutput(job, "job");
    created = new kiln_postdata_job{{}, Job(options, team)};
    if (leads != nullptr) *leads = created->job.leads() ? 1 : 0;
  });
}

void kiln_postdata_job_destroy(kiln_postdata_job* job) {
  // A child of fork would release its parent's lock.
  if (job != nullptr && !job->forks.has_forked()) delete job;
}

kiln_status kiln_postdata_job_check_space(kiln_postdata_job* job) {
  return Guard([&] { Required(job, "job").job.RequireSpace(); });
}

kiln_status kiln_postdata_job_fill(kiln_postdata_job* job, uint64_t file) {
  return Guard([&] { Required(job, "job").job.Fill({file, file + 1}); });
}

kiln_status kiln_postdata_job_offer_nonce(kiln_postdata_job* job, uint64_t nonce) {
  return Guard([&] { Required(job, "job").job.OfferNonce(nonce); });
}

kiln_status kiln_postdata_job_search_nonce(kiln_postdata_job* job) {
  return Guard([&] { Required(job, "job").job.SearchForNonce(); });
}
