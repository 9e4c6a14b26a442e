// C entry points of kiln/postdata.h.
#include "core/abi.hpp"
#include "core/text.hpp"
#include "post/arguments.hpp"
#include "postdata/commands/find_nonce.hpp"
#include "postdata/commands/init.hpp"
#include "postdata/commands/merge.hpp"
#include "postdata/commands/reset.hpp"
#include "postdata/commands/verify.hpp"
#include "postdata/format/identity.hpp"
#include "runtime/devices/lineup.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::postdata;

namespace {

constexpr uint32_t kInitFlags = KILN_POSTDATA_SHRINK | KILN_POSTDATA_CREATE_LINK_TARGETS;

Path CheckedPath(const char* text, const char* name) {
  if (Required(text, name) == '\0') {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is empty; it must name a directory", name);
  }
  return ToPath(text);
}

std::optional<Id> OptionalId(const uint8_t* bytes) {
  if (bytes == nullptr) return std::nullopt;
  Id id{};
  std::copy_n(bytes, id.size(), id.begin());
  return id;
}

Layout RequestedLayout(const kiln_postdata_options& options) {
  return {options.units, options.labels_per_unit, options.max_file_size};
}

// One call's options, validated.
class Setup {
 public:
  Setup(const kiln_postdata_options* theirs, uint32_t allowed_flags)
      : options_(ReadStruct(theirs, "options")),
        lineups_(Lineups()),
        path(CheckedPath(options_.directory, "directory")),
        requested{.node_id = OptionalId(options_.node_id),
                  .commitment_atx_id = OptionalId(options_.commitment_atx_id),
                  .layout = RequestedLayout(options_),
                  .n = options_.scrypt_n != 0 ? post::CheckedN(options_.scrypt_n) : 0,
                  .first_file = options_.first_file,
                  .file_count = options_.file_count,
                  .shrink = Has(KILN_POSTDATA_SHRINK),
                  .may_create_link_targets = Has(KILN_POSTDATA_CREATE_LINK_TARGETS)},
        pool({.devices = Gathered(&Lineup::sharers),
              .reserves = Gathered(&Lineup::reserves),
              .control = ControlOf(options_.control),
              .listener = {.on_progress = options_.progress,
                           .on_notice = options_.notice,
                           .on_starting = options_.starting,
                           .on_file_finished = options_.file_finished,
                           .user_data = options_.user_data},
              .twice = post::MeansTwice(options_.check),
              .max_chunk = options_.max_chunk}) {
    if ((options_.flags & ~allowed_flags) != 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "flags is {}; this call allows the bits of {}",
           options_.flags, allowed_flags);
    }
  }

  [[nodiscard]] bool Has(uint32_t flag) const { return (options_.flags & flag) != 0; }

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Lineup>> Lineups() const {
    if (options_.context_count == 0) {
      kiln_context* made = nullptr;
      Check(kiln_context_create_by_name(nullptr, nullptr, &made));
      return {std::unique_ptr<kiln_context>(made)->lineup};
    }
    std::vector<std::shared_ptr<Lineup>> lineups;
    for (const kiln_context* handle :
         std::span(&Required(options_.contexts, "contexts"), options_.context_count)) {
      const std::shared_ptr<Lineup>& lineup = Required(handle, "an entry of contexts").lineup;
      if (std::ranges::count(lineups, lineup) != 0) {
        Fail(KILN_ERROR_INVALID_ARGUMENT, "the context of {} is given twice",
             lineup->first().title());
      }
      lineups.push_back(lineup);
    }
    return lineups;
  }

  [[nodiscard]] Lineup::Contexts Gathered(Lineup::Contexts (Lineup::*part)() const) const {
    Lineup::Contexts all;
    for (const std::shared_ptr<Lineup>& lineup : lineups_) {
      std::ranges::copy(std::invoke(part, *lineup), std::back_inserter(all));
    }
    return all;
  }

  kiln_postdata_options options_;
  std::vector<std::shared_ptr<Lineup>> lineups_;

 public:
  const Path path;
  const RequestedParameters requested;
  DevicePool pool;
};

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
  state.stored_labels = directory.StoredLabels(layout, FileRange{0, layout.files()});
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
  kiln_postdata_job(const kiln_postdata_options* options, uint64_t team)
      : setup(options, kInitFlags), job(setup.path, setup.requested, setup.pool, team) {}

  ForkWatch forks;
  Setup setup;
  Job job;
};

kiln_status kiln_postdata_init(const kiln_postdata_options* options) {
  return Guard([&] { kiln_postdata_job(options, 0).job.Run(); });
}

kiln_status kiln_postdata_inspect(const char* directory, kiln_postdata_state* state,
                                  kiln_postdata_file_callback each_file, void* user_data) {
  return Guard([&] {
    const Directory found(CheckedPath(directory, "directory"));
    auto ours = Sized<kiln_postdata_state>();
    if (const auto key = found.metadata || found.broken_links.contains(kMetadataName)
                             ? std::nullopt
                             : ReadKey(found.place)) {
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
    if (each_link == nullptr)
      Fail(KILN_ERROR_INVALID_ARGUMENT, "each_link is null; it is required");
    const Directory found(CheckedPath(directory, "directory"));
    for (const auto& [name, target] : found.broken_links) {
      each_link(user_data, name.c_str(), ToText(target).c_str());
    }
  });
}

kiln_status kiln_postdata_count_files(const kiln_postdata_options* options, uint64_t* count) {
  return Guard([&] {
    Required(count, "count") = NewLayout(RequestedLayout(ReadStruct(options, "options"))).files();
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
    const auto report = [&](const Finding& finding) {
      const std::string name = finding.name();
      const kiln_postdata_finding published{.struct_size = sizeof published,
                                            .kind = finding.kind,
                                            .offset = finding.offset,
                                            .name = name.c_str(),
                                            .message = finding.message.c_str(),
                                            .file = finding.file};
      if (given.finding != nullptr) given.finding(given.user_data, &published);
    };
    Setup setup(options, KILN_POSTDATA_REPAIR | KILN_POSTDATA_CREATE_LINK_TARGETS |
                             KILN_POSTDATA_LABELS_ONLY);
    const Verification verification{.percent = given.percent,
                                    .seed = given.seed,
                                    .repair = setup.Has(KILN_POSTDATA_REPAIR),
                                    .labels_only = setup.Has(KILN_POSTDATA_LABELS_ONLY),
                                    .on_finding = report};
    Verify(setup.path, setup.requested, verification, setup.pool, checked);
  });
  if (labels_checked != nullptr) *labels_checked = checked;
  return status;
}

kiln_status kiln_postdata_recover_nonce(const kiln_postdata_options* options) {
  return Guard([&] {
    Setup setup(options, 0);
    FindNonce(setup.path, setup.requested, setup.pool);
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
    Setup setup(options, KILN_POSTDATA_MOVE | KILN_POSTDATA_CREATE_LINK_TARGETS);
    Merge(setup.path, paths, setup.requested, setup.Has(KILN_POSTDATA_MOVE), setup.pool);
  });
}

kiln_status kiln_postdata_reset(const kiln_postdata_options* options) {
  return Guard([&] {
    const Setup setup(options, 0);
    Reset(setup.path, setup.requested, setup.pool.listener());
  });
}

kiln_status kiln_postdata_job_create(const kiln_postdata_options* options, uint64_t team,
                                     kiln_postdata_job** job, uint32_t* leads) {
  return Guard([&] {
    kiln_postdata_job*& created = ClearedOutput(job, "job");
    created = new kiln_postdata_job(options, team);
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
