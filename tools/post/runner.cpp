#include "post/runner.hpp"

#include <atomic>

#include "common/tool.hpp"
#include "core/os/process.hpp"
#include "post/introduction.hpp"

namespace kiln::tools {
namespace {

std::atomic<kiln_control*> signalled_control = nullptr;
std::atomic<int> interrupted_status = 0;
std::atomic<bool> postcli_statuses = false;

// A driver that is compiling, or a disk that is syncing, cannot be interrupted. The directory
// survives a kill at any point, so after a second of grace the process simply ends.
int OnInterrupt(int signal) {
  interrupted_status = postcli_statuses ? kExitFailure : 128 + signal;
  kiln_control_cancel(signalled_control);
  return interrupted_status;
}

uint32_t Flags(const Arguments& a) {
  return (a.shrink ? uint32_t{KILN_POSTDATA_SHRINK} : 0) |
         (a.move ? uint32_t{KILN_POSTDATA_MOVE} : 0) |
         (a.repair ? uint32_t{KILN_POSTDATA_REPAIR} : 0) |
         (a.create_link_targets ? uint32_t{KILN_POSTDATA_CREATE_LINK_TARGETS} : 0);
}

}  // namespace

Runner::Runner(const Arguments& arguments, Display& display)
    : arguments_(arguments), display_(display), providers_(ParseProviders(arguments.providers)) {
  const Arguments& a = arguments;
  if (a.to_file && *a.to_file < a.from_file) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the last file is {}; it must not be below the first, {}",
         *a.to_file, a.from_file);
  }
  Check(kiln_control_throttle(control_.get(), static_cast<uint32_t>(a.throttle)));
  for (const uint32_t id : providers_) {
    contexts_.push_back(owners_.emplace_back(OpenContext(id, a.memory_limit)).get());
  }

  options_.directory = a.datadir.c_str();
  options_.node_id = a.id ? a.id->data() : nullptr;
  options_.commitment_atx_id = a.commitment_atx_id ? a.commitment_atx_id->data() : nullptr;
  options_.units = a.units;
  options_.labels_per_unit = a.labels_per_unit;
  options_.max_file_size = a.max_file_size;
  options_.scrypt_n = a.scrypt_n;
  options_.first_file = a.from_file;
  options_.file_count = a.to_file ? *a.to_file - a.from_file + 1 : 0;
  options_.contexts = contexts_.data();
  options_.context_count = contexts_.size();
  options_.max_chunk = a.max_chunk;
  options_.check = a.twice ? KILN_POST_CHECK_TWICE : KILN_POST_CHECK_SAMPLED;
  options_.flags = Flags(a);
  options_.control = control_.get();
  options_.user_data = this;
  options_.progress = [](void* self, const kiln_postdata_progress* progress) {
    static_cast<Runner*>(self)->display_.Show(*progress);
  };
  options_.notice = [](void* self, const char* message) {
    static_cast<Runner*>(self)->display_.Notice(message);
  };
  options_.starting = [](void* self, const kiln_postdata_outline* outline) {
    const Runner& runner = *static_cast<Runner*>(self);
    Introduce(runner.arguments_, runner.providers_, *outline, runner.display_);
  };
  options_.file_finished = [](void* self, uint64_t /*file*/, const char* name) {
    static_cast<Runner*>(self)->display_.FileFinished(name);
  };

  // After discovery, since drivers built on LLVM install handlers of their own.
  postcli_statuses = a.postcli;
  signalled_control = control_.get();
  CatchInterrupts(OnInterrupt);
}

Runner::~Runner() { signalled_control = nullptr; }

int Runner::InterruptedStatus() { return interrupted_status; }

}  // namespace kiln::tools
