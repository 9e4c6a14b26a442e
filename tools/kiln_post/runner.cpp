#include "kiln_post/runner.hpp"

#include <atomic>

#include "common/exit_guard.hpp"
#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "kiln_post/introduction.hpp"

namespace kiln::impl::tools {
namespace {

std::atomic<kiln_control*> signalled_control = nullptr;
std::atomic<int> interrupted_status = 0;
std::atomic<bool> postcli_statuses = false;

// A driver that is compiling, or a disk that is syncing, cannot be interrupted. The directory
// survives a kill at any point, so after a second of grace the process simply ends.
int OnInterrupt(int signal) {
  interrupted_status = postcli_statuses ? kExitFailure : 128 + signal;
  AllowExit();
  kiln_control_cancel(signalled_control);
  return interrupted_status;
}

}  // namespace

Runner::Runner(const Arguments& arguments, Display& display) : display_(display) {
  const Arguments& a = arguments;
  const std::vector<uint32_t> providers = SelectProviders(a.providers);
  if (a.to_file && *a.to_file < a.from_file) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the last file is {}; it must not be below the first, {}",
         *a.to_file, a.from_file);
  }
  options_ = {.node_id = a.id,
              .commitment_atx_id = a.commitment_atx_id,
              .units = a.units,
              .labels_per_unit = a.labels_per_unit,
              .max_file_size = a.max_file_size,
              .scrypt_n = a.scrypt_n,
              .first_file = a.from_file,
              .file_count = a.to_file ? *a.to_file - a.from_file + 1 : 0,
              .max_chunk = a.max_chunk,
              .twice = a.twice,
              .shrink = a.shrink,
              .move = a.move,
              .repair = a.repair,
              .create_link_targets = a.create_link_targets};
  options_.control.Throttle(static_cast<uint32_t>(a.throttle));
  options_.contexts.push_back(OpenContext(a.providers, a.memory_limit));
  options_.starting = [&, providers](const auto& outline) {
    Introduce(a, providers, outline, display);
  };
  options_.progress = [&](const auto& progress) { display.Show(progress); };
  options_.file_finished = [&](uint64_t /*file*/, auto name) { display.FileFinished(name); };
  options_.notice = [&](auto message) { display.Notice(message); };
  options_.finding = [&](const auto& finding) { display.Finding(finding); };

  // This comes after discovery, since drivers built on LLVM install handlers of their own.
  postcli_statuses = a.postcli;
  signalled_control = options_.control.get();
  CatchInterrupts(OnInterrupt);
}

Runner::~Runner() { signalled_control = nullptr; }

int Runner::InterruptedStatus() { return interrupted_status; }

}  // namespace kiln::impl::tools
