// Proof-of-space data directories: the classes for postdata.h.
//
//   kiln::postdata::Directory directory("data");
//   directory.Init({.commitment_atx_id = kiln::postdata::ParseId(text), .units = 4});
#pragma once

#include <array>

#include "kiln/context.hpp"
#include "kiln/postdata.h"

namespace kiln::postdata {

using Id = std::array<uint8_t, 32>;

// Reads an id from hex or base64.
inline Id ParseId(const std::string& text) {
  Id id{};
  Check(kiln_postdata_parse_id(text.c_str(), id.data()));
  return id;
}

// What is left out comes from the metadata, and failing that is mainnet's.
struct Options {
  std::optional<Id> node_id{};
  std::optional<Id> commitment_atx_id{};
  uint64_t units = 0;
  uint64_t labels_per_unit = 0;
  uint64_t max_file_size = 0;
  uint64_t scrypt_n = 0;
  uint64_t first_file = 0;
  uint64_t file_count = 0;  // Zero means all files from first_file on.

  std::vector<Context> contexts{};  // With none, the default provider works.
  uint64_t max_chunk = 0;
  bool twice = false;
  bool shrink = false;               // Only Init reads this.
  bool move = false;                 // Only Merge reads this.
  bool repair = false;               // Only Verify reads this.
  bool create_link_targets = false;  // Init, Merge and Verify read this.
  Control control{};

  // If a callback throws, the control is cancelled, and the call rethrows the exception.
  std::function<void(const kiln_postdata_outline&)> starting{};
  std::function<void(const kiln_postdata_progress&)> progress{};
  std::function<void(uint64_t file, std::string_view name)> file_finished{};
  std::function<void(std::string_view message)> notice{};
  std::function<void(const kiln_postdata_finding&)> finding{};  // Only Verify calls this.
};

struct Verification {
  // Nothing was found wrong among the labels that were checked, or it has been repaired.
  [[nodiscard]] bool passed() const { return !failure.has_value(); }

  uint64_t labels_checked = 0;
  // This is KILN_ERROR_DAMAGED with a summary, or else the error that stopped the check.
  std::optional<Failure> failure{};
};

struct Inspection {
  struct File {
    std::string name;
    uint64_t bytes;
    uint64_t expected_bytes;
  };
  struct BrokenLink {
    std::string name;
    std::string target;
  };

  [[nodiscard]] bool is_complete() const {
    return state.has_nonce != 0 && state.complete_files == state.total_files;
  }

  kiln_postdata_state state = Sized<kiln_postdata_state>();
  std::vector<File> files;
  std::vector<BrokenLink> broken_links;
};

namespace detail {

// The C API's options, and all that they point to.
class Call {
 public:
  Call(std::string path, Options given) : options(std::move(given)), path_(std::move(path)) {
    for (const Context& context : options.contexts) contexts_.push_back(context.get());
    SetParameters();
    SetCallbacks();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const Options options;
  kiln::detail::Relay relay{options.control.get()};
  kiln_postdata_options c = Sized<kiln_postdata_options>();

 private:
  void SetParameters() {
    const auto flag = [](bool is_set, uint32_t bit) { return is_set ? bit : 0; };
    c.directory = path_.c_str();
    c.node_id = options.node_id ? options.node_id->data() : nullptr;
    c.commitment_atx_id = options.commitment_atx_id ? options.commitment_atx_id->data() : nullptr;
    c.units = options.units;
    c.labels_per_unit = options.labels_per_unit;
    c.max_file_size = options.max_file_size;
    c.scrypt_n = options.scrypt_n;
    c.first_file = options.first_file;
    c.file_count = options.file_count;
    c.contexts = contexts_.data();
    c.context_count = contexts_.size();
    c.max_chunk = options.max_chunk;
    c.check = options.twice ? KILN_POST_CHECK_TWICE : KILN_POST_CHECK_SAMPLED;
    c.flags = flag(options.shrink, KILN_POSTDATA_SHRINK) | flag(options.move, KILN_POSTDATA_MOVE) |
              flag(options.repair, KILN_POSTDATA_REPAIR) |
              flag(options.create_link_targets, KILN_POSTDATA_CREATE_LINK_TARGETS);
    c.control = options.control.get();
  }

  void SetCallbacks() {
    c.user_data = this;
    c.starting = [](void* self, const kiln_postdata_outline* outline) {
      Forward(self, &Options::starting, *outline);
    };
    c.progress = [](void* self, const kiln_postdata_progress* progress) {
      Forward(self, &Options::progress, *progress);
    };
    c.file_finished = [](void* self, uint64_t file, const char* name) {
      Forward(self, &Options::file_finished, file, name);
    };
    c.notice = [](void* self, const char* message) { Forward(self, &Options::notice, message); };
  }

  template <typename Callback, typename... Arguments>
  static void Forward(void* self, Callback Options::* callback, const Arguments&... arguments) {
    Call& call = *static_cast<Call*>(self);
    call.relay.Call(call.options.*callback, arguments...);
  }

  std::string path_;
  std::vector<kiln_context*> contexts_;
};

}  // namespace detail

class Directory {
 public:
  // The path is in UTF-8. Nothing is opened yet.
  explicit Directory(std::string path) : path_(std::move(path)) {}

  // Creates, continues or grows the directory.
  void Init(Options options = {}) const { Run(std::move(options), kiln_postdata_init); }
  void FindNonce(Options options = {}) const {
    Run(std::move(options), kiln_postdata_recover_nonce);
  }
  // Deletes the data, without asking.
  void Reset(Options options = {}) const { Run(std::move(options), kiln_postdata_reset); }

  // Gathers the parts here.
  void Merge(const std::vector<std::string>& parts, Options options = {}) const {
    std::vector<const char*> names;
    names.reserve(parts.size());
    for (const std::string& part : parts) names.push_back(part.c_str());
    Run(std::move(options), [&](const kiln_postdata_options* c) {
      return kiln_postdata_merge(c, names.data(), names.size());
    });
  }

  // Damage is reported in the result. The call throws only if it could check nothing.
  [[nodiscard]] Verification Verify(double percent, uint64_t seed, Options options = {}) const {
    struct Listener {
      detail::Call call;
      bool has_findings = false;
    } listener{{path_, std::move(options)}};
    auto sampling = Sized<kiln_postdata_sampling>();
    sampling.percent = percent;
    sampling.seed = seed;
    sampling.user_data = &listener;
    sampling.finding = [](void* data, const kiln_postdata_finding* finding) {
      auto& to = *static_cast<Listener*>(data);
      to.has_findings = true;
      to.call.relay.Call(to.call.options.finding, *finding);
    };
    Verification result;
    const kiln_status status =
        kiln_postdata_verify(&listener.call.c, &sampling, &result.labels_checked);
    const bool has_begun = listener.has_findings || result.labels_checked != 0;
    if (status != KILN_OK && has_begun) result.failure.emplace(status, kiln_last_error());
    listener.call.relay.Check(result.passed() ? status : KILN_OK);
    return result;
  }

  // Inspecting is quick, needs no device, and is allowed while a job runs.
  [[nodiscard]] Inspection Inspect() const {
    Inspection found;
    const auto add_file = [](void* to, uint64_t /*file*/, const char* name, uint64_t bytes,
                             uint64_t expected) noexcept {
      static_cast<Inspection*>(to)->files.push_back(
          {.name = name, .bytes = bytes, .expected_bytes = expected});
    };
    const auto add_link = [](void* to, const char* name, const char* target) noexcept {
      static_cast<Inspection*>(to)->broken_links.push_back({.name = name, .target = target});
    };
    Check(kiln_postdata_inspect(path_.c_str(), &found.state, add_file, &found));
    Check(kiln_postdata_list_broken_links(path_.c_str(), add_link, &found));
    return found;
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  template <typename Function>
  void Run(Options options, const Function& function) const {
    detail::Call call(path_, std::move(options));
    call.relay.Check(function(&call.c));
  }

  std::string path_;
};

// Directory::Init in steps, for processes that divide the files among themselves.
class TeamJob {
 public:
  TeamJob(const Directory& directory, Options options, uint64_t team)
      : call_(std::make_unique<detail::Call>(directory.path(), std::move(options))) {
    kiln_postdata_job* job = nullptr;
    const kiln_status status = kiln_postdata_job_create(&call_->c, team, &job, &leads_);
    handle_.reset(job);
    call_->relay.Check(status);
  }

  // Returns true for the first member in each directory, which prepares that directory.
  [[nodiscard]] bool leads() const { return leads_ != 0; }

  void CheckSpace() { call_->relay.Check(kiln_postdata_job_check_space(get())); }
  void Fill(uint64_t file) { call_->relay.Check(kiln_postdata_job_fill(get(), file)); }
  void OfferNonce(uint64_t nonce) {
    call_->relay.Check(kiln_postdata_job_offer_nonce(get(), nonce));
  }
  void SearchNonce() { call_->relay.Check(kiln_postdata_job_search_nonce(get())); }

  [[nodiscard]] kiln_postdata_job* get() const { return handle_.get(); }

 private:
  std::unique_ptr<detail::Call> call_;
  std::unique_ptr<kiln_postdata_job, Destroyer<kiln_postdata_job_destroy>> handle_;
  uint32_t leads_ = 0;
};

}  // namespace kiln::postdata
