#include "core/forks.hpp"

#include <atomic>

#include "core/os/system.hpp"

namespace kiln::impl {
namespace {

std::atomic<uint64_t> threads_at_work = 0;
std::atomic<uint64_t> forks = 0;
std::atomic<uint64_t> forks_in_mid_call = 0;

void CountFork() {
  ++forks;
  if (threads_at_work != 0) ++forks_in_mid_call;
}

[[gnu::constructor]] void CountForksFromNowOn() { OnFork(nullptr, CountFork); }

}  // namespace

AtWork::AtWork() noexcept { ++threads_at_work; }

AtWork::~AtWork() { --threads_at_work; }

ForkWatch::ForkWatch() noexcept : forks_(forks), forks_in_mid_call_(forks_in_mid_call) {}

bool ForkWatch::has_forked() const { return forks != forks_; }

bool ForkWatch::has_forked_in_mid_call() const { return forks_in_mid_call != forks_in_mid_call_; }

}  // namespace kiln::impl
